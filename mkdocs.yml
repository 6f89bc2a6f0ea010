site_name: asdcli
site_description: Classify autism from resting-state fMRI connectivity, for research
site_dir: dist/manual
use_directory_urls: false # so that the built pages also open without a server
theme: {name: mkdocs, highlightjs: false}
hooks: [docs/tools/outside_links.py]
exclude_docs: tools/
validation:
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Installing: installing.md
  - Tutorial: tutorial.md
  - How to:
      - Use your own data: own-data.md
      - Extract series from images: extract.md
      - Run experiments: experiments.md
      - Compare experiments: comparing.md
      - Start from ABIDE: transfer.md
      - Add anatomy and more atlases: multimodal.md
      - Validate a model: validating.md
      - Score new scans: predicting.md
      - Work in Python: python.md
      - Start and share a project: sharing.md
      - Extend asdcli: adding-a-classifier.md
  - Reference:
      - Settings: settings.md
      - Python API: api.md
      - The participants table: table.md
      - File formats: formats.md
      - Atlases: atlases.md
      - Methods: methods.md
      - Statistics and the report: evidence.md
      - Feature importance: importance.md
      - The bundle format: bundles.md
      - Architecture: architecture.md
  - Measurements:
      - Model card: model-card.md
      - Results on ABIDE I: results.md
      - Speed: speed.md
