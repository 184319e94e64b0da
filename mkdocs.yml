site_name: sketchspace
use_directory_urls: false # So that site/index.html opens without a server.
exclude_docs: "*.py"
hooks: [docs/generate.py]
watch: [README.md, CHANGELOG.md, src]

theme:
  name: material
  font: false # The site, like the product, loads nothing from another host.
  features: [navigation.sections, content.code.copy]
extra_css: [style.css]

nav:
  - Home: index.md
  - Start:
      - Install: install.md
      - Your photos: library.md
      - A shop: shop.md
      - Research: research.md
      - Your app: python.md
  - How to:
      - Search: searching.md
      - Index: indexing.md
      - Train: training.md
      - Run a server: server.md
      - Set up words and languages: words.md
      - Fit the widget: widget.md
      - Run a study: study.md
      - Use your own encoder: encoder.md
      - Follow a standard protocol: protocols.md
  - Explanation:
      - how-it-works.md
      - glossary.md
      - methods.md
      - accuracy.md
      - performance.md
      - paper.md
      - privacy.md
  - Reference:
      - commands.md
      - options.md
      - reference.md
      - api.md
      - inputs.md
      - feeds.md
      - formats.md
  - Project:
      - development.md
      - changelog.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true, toc_depth: 4}
  - pymdownx.details
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            group_by_category: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
