"""A MkDocs hook that copies into the site each file outside docs/ that a page links to.

A link such as `../reports/x.html` then works both in the checkout and in the built manual.
One whose target is missing stays unresolved, so a strict build fails on it.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File

OUTSIDE = re.compile(r"(?<=\]\()\.\./([^)#\s]+)")
COPIES = "repository"


def on_files(files, config):
    root = Path(config.docs_dir).parent
    pages = files.documentation_pages()
    for name in {name for page in pages for name in OUTSIDE.findall(page.content_string)}:
        if (root / name).is_file():
            files.append(File.generated(config, _copy_of(name), abs_src_path=str(root / name)))
    return files


def on_page_markdown(markdown, **_):
    return OUTSIDE.sub(lambda link: _copy_of(link[1]), markdown)


def _copy_of(name):
    """Markdown is copied as text, since its own links start from another folder."""
    return f"{COPIES}/{name}" + ".txt" * name.endswith(".md")
