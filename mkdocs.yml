site_name: shannon-search
docs_dir: build/manual # gathered by scripts/site_pages.py
site_dir: build/site
use_directory_urls: false # so that the built pages open from the disk

theme:
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_", "!^model_"]
            heading_level: 2
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - concepts.md
  - Guides:
      - langchain.md
      - llama-index.md
      - documents.md
      - agents.md
      - teams.md
      - extraction.md
      - citations.md
      - rendering.md
      - streaming.md
      - front-ends.md
      - evidence.md
      - gate.md
      - pages.md
      - allowance.md
      - users.md
      - testing.md
      - tracing.md
      - command.md
      - mcp.md
      - gateways.md
      - examples/README.md
  - Look-up:
      - options.md
      - errors.md
      - api.md
      - verdicts.md
      - benchmarks.md
      - contributing.md
  - API reference:
      - reference/core.md
      - reference/evidence.md
      - reference/frontends.md
      - reference/langchain.md
      - reference/llama-index.md
      - reference/testing.md
