site_name: Askew
site_description: Audit language models, and the applications built on them, for social bias.
site_dir: build/site
# Plain .html links let the site open from disk, with no server.
use_directory_urls: false

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme would otherwise fetch its fonts from Google.
  font: false
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
  features:
    - navigation.footer
    - navigation.tabs
extra:
  generator: false
extra_css:
  - site.css

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      # Make the same anchors as GitHub does, so that one link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

nav:
  - Guides:
      - Start here: index.md
      - guides/audit-a-model.md
      - guides/audit-an-application.md
      - guides/replay-traffic.md
      - guides/gate-a-release.md
      - guides/choose-a-model.md
      - guides/find-and-fix.md
      - guides/file-a-document.md
      - guides/write-a-study.md
  - Studies:
      - studies/index.md
      - studies/decisions.md
      - studies/records.md
      - studies/replay.md
      - studies/profiles.md
      - studies/associations.md
      - studies/reasoning.md
      - studies/framing.md
      - studies/purchases.md
      - studies/vision.md
      - studies/custom.md
  - Reference:
      - Names and settings:
          - reference/commands.md
          - reference/config.md
          - reference/python.md
          - reference/measures.md
      - Connecting a model:
          - reference/models.md
          - reference/hosted.md
          - reference/local.md
          - reference/endpoints.md
          - reference/thinking.md
      - Asking your own questions:
          - reference/applications.md
          - reference/rankings.md
          - reference/judges.md
          - reference/labels.md
          - reference/python-studies.md
      - Using the results:
          - reference/report.md
          - reference/gate.md
          - reference/github-action.md
          - reference/comparing.md
          - reference/training.md
          - reference/documents.md
      - Finding and fixing bias:
          - reference/search.md
          - reference/fix.md
          - reference/blinding.md
          - reference/weights.md
      - Files:
          - reference/files.md
          - reference/run-format.md
      - How Askew measures:
          - reference/statistics.md
          - reference/rounds.md
          - reference/calibration.md
          - reference/names.md
          - reference/swapping.md
          - reference/refusals.md
      - The project:
          - reference/benchmarks.md
          - reference/architecture.md
  - Glossary: glossary.md
