# Keyed as the text cites them: authors, title, where, volume, pages and DOI.
Arik and Pfister (2021):
  authors: ["Arik, S. Ö.", "Pfister, T."]
  title: "TabNet: attentive interpretable tabular learning"
  booktitle: Proceedings of the AAAI Conference on Artificial Intelligence
  volume: 35
  pages: 6679–6687
  doi: 10.1609/aaai.v35i8.16826
Breiman (2001):
  authors: ["Breiman, L."]
  title: Random forests
  journal: Machine Learning
  volume: 45
  pages: 5–32
  doi: 10.1023/A:1010933404324
Chen and Guestrin (2016):
  authors: ["Chen, T.", "Guestrin, C."]
  title: "XGBoost: a scalable tree boosting system"
  booktitle: Proceedings of the 22nd ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
  pages: 785–794
  doi: 10.1145/2939672.2939785
Craddock et al. (2012):
  authors: ["Craddock, R. C.", "James, G. A.", "Holtzheimer, P. E.", "Hu, X. P.", "Mayberg, H. S."]
  title: A whole brain fMRI atlas generated via spatially constrained spectral clustering
  journal: Human Brain Mapping
  volume: 33
  pages: 1914–1928
  doi: 10.1002/hbm.21333
Craddock et al. (2013):
  authors: ["Craddock, C.", "Benhajali, Y.", "Chu, C.", others]
  title: "The Neuro Bureau Preprocessing Initiative: open sharing of preprocessed neuroimaging data and derivatives"
  journal: Frontiers in Neuroinformatics
  volume: 7
  doi: 10.3389/conf.fninf.2013.09.00041
Desikan et al. (2006):
  authors: ["Desikan, R. S.", others]
  title: An automated labeling system for subdividing the human cerebral cortex on MRI scans into gyral based regions of interest
  journal: NeuroImage
  volume: 31
  pages: 968–980
  doi: 10.1016/j.neuroimage.2006.01.021
Di Martino et al. (2014):
  authors: ["Di Martino, A.", "Yan, C.-G.", "Li, Q.", others]
  title: "The autism brain imaging data exchange: towards a large-scale evaluation of the intrinsic brain architecture in autism"
  journal: Molecular Psychiatry
  volume: 19
  pages: 659–667
  doi: 10.1038/mp.2013.78
Fan et al. (2016):
  authors: ["Fan, L.", "Li, H.", "Zhuo, J.", others]
  title: "The Human Brainnetome Atlas: a new brain atlas based on connectional architecture"
  journal: Cerebral Cortex
  volume: 26
  pages: 3508–3526
  doi: 10.1093/cercor/bhw157
Glasser et al. (2016):
  authors: ["Glasser, M. F.", "Coalson, T. S.", "Robinson, E. C.", others]
  title: A multi-modal parcellation of human cerebral cortex
  journal: Nature
  volume: 536
  pages: 171–178
  doi: 10.1038/nature18933
Gordon et al. (2016):
  authors: ["Gordon, E. M.", "Laumann, T. O.", "Adeyemo, B.", others]
  title: Generation and evaluation of a cortical area parcellation from resting-state correlations
  journal: Cerebral Cortex
  volume: 26
  pages: 288–303
  doi: 10.1093/cercor/bhu239
Guyon et al. (2002):
  authors: ["Guyon, I.", "Weston, J.", "Barnhill, S.", "Vapnik, V."]
  title: Gene selection for cancer classification using support vector machines
  journal: Machine Learning
  volume: 46
  pages: 389–422
  doi: 10.1023/A:1012487302797
Haufe et al. (2014):
  authors: ["Haufe, S.", "Meinecke, F.", "Görgen, K.", others]
  title: On the interpretation of weight vectors of linear models in multivariate neuroimaging
  journal: NeuroImage
  volume: 87
  pages: 96–110
  doi: 10.1016/j.neuroimage.2013.10.067
Holm (1979):
  authors: ["Holm, S."]
  title: A simple sequentially rejective multiple test procedure
  journal: Scandinavian Journal of Statistics
  volume: 6
  pages: 65–70
Mehta et al. (2024):
  authors: ["Mehta, K.", "Salo, T.", "Madison, T. J.", others]
  title: "XCP-D: a robust pipeline for the post-processing of fMRI data"
  journal: Imaging Neuroscience
  volume: 2
  pages: 1–26
  doi: 10.1162/imag_a_00257
Morris et al. (2019):
  authors: ["Morris, C.", "Ritzert, M.", "Fey, M.", others]
  title: "Weisfeiler and Leman go neural: higher-order graph neural networks"
  booktitle: Proceedings of the AAAI Conference on Artificial Intelligence
  volume: 33
  pages: 4602–4609
  doi: 10.1609/aaai.v33i01.33014602
Nadeau and Bengio (2003):
  authors: ["Nadeau, C.", "Bengio, Y."]
  title: Inference for the generalization error
  journal: Machine Learning
  volume: 52
  pages: 239–281
  doi: 10.1023/A:1024068626366
Pomponio et al. (2020):
  authors: ["Pomponio, R.", "Erus, G.", "Habes, M.", others]
  title: Harmonization of large MRI datasets for the analysis of brain imaging patterns throughout the lifespan
  journal: NeuroImage
  volume: 208
  pages: "116450"
  doi: 10.1016/j.neuroimage.2019.116450
Schaefer et al. (2018):
  authors: ["Schaefer, A.", "Kong, R.", "Gordon, E. M.", others]
  title: Local-global parcellation of the human cerebral cortex from intrinsic functional connectivity MRI
  journal: Cerebral Cortex
  volume: 28
  pages: 3095–3114
  doi: 10.1093/cercor/bhx179
Tian et al. (2020):
  authors: ["Tian, Y.", "Margulies, D. S.", "Breakspear, M.", "Zalesky, A."]
  title: Topographic organization of the human subcortex unveiled with functional connectivity gradients
  journal: Nature Neuroscience
  volume: 23
  pages: 1421–1432
  doi: 10.1038/s41593-020-00711-6
Tzourio-Mazoyer et al. (2002):
  authors: ["Tzourio-Mazoyer, N.", others]
  title: Automated anatomical labeling of activations in SPM using a macroscopic anatomical parcellation of the MNI MRI single-subject brain
  journal: NeuroImage
  volume: 15
  pages: 273–289
  doi: 10.1006/nimg.2001.0978
Varoquaux et al. (2010):
  authors: ["Varoquaux, G.", others]
  title: Detection of brain functional-connectivity difference in post-stroke patients using group-level covariance modeling
  booktitle: Medical Image Computing and Computer-Assisted Intervention (MICCAI), Lecture Notes in Computer Science
  volume: 6361
  pages: 200–208
  doi: 10.1007/978-3-642-15705-9_25
Whitfield-Gabrieli and Nieto-Castanon (2012):
  authors: ["Whitfield-Gabrieli, S.", "Nieto-Castanon, A."]
  title: "Conn: a functional connectivity toolbox for correlated and anticorrelated brain networks"
  journal: Brain Connectivity
  volume: 2
  pages: 125–141
  doi: 10.1089/brain.2012.0073
