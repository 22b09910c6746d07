site_name: Simmel
site_description: Models of how people predict, infer, imagine and explain.
site_dir: build/site
use_directory_urls: false # so that the site opens from a folder

theme:
  name: mkdocs
  highlightjs: false # which would be fetched from elsewhere

extra_css: [site.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: public
            heading_level: 3
            members_order: alphabetical
            merge_init_into_class: true
            show_if_no_docstring: false
            show_root_toc_entry: false
            show_source: false
            docstring_options: { warnings: false } # one line may describe several arguments

nav:
  - Start:
      - Contents: index.md
      - First models: first-models.md
      - The lab: lab.md
      - Examples: examples.md
  - Questions:
      - Queries: queries.md
      - Planning: planning.md
      - Causation: causation.md
      - Words: words.md
      - Effects: effects.md
  - Objects:
      - Scenes: scenes.md
      - Inference: inference.md
      - Towers: towers.md
      - Building: building.md
      - Tools: tools.md
      - Liquids, sand and ropes: liquids.md
      - Forces: forces.md
      - Impetus: impetus.md
      - Qualitative physics: qualitative.md
      - The physics engine: engine.md
  - Agents:
      - Agents: agents.md
      - Beliefs: beliefs.md
      - Utility: utility.md
      - Social goals: social.md
      - Agents with bodies: bodies.md
  - Causes:
      - Nets: nets.md
      - Programs: programs.md
      - Reasoning: reasoning.md
      - Learning: learning.md
      - How graphs are learned: structures.md
      - Contingency: contingency.md
      - Causal laws: laws.md
      - Learning from other people: intent.md
  - Processes:
      - Few samples: samples.md
      - As a clip unfolds: unfolding.md
      - Rules and remembered cases: shortcuts.md
      - Process models: heuristics.md
      - Learned models: neural.md
  - Research:
      - From an idea to a report: tutorial.md
      - Design: design.md
      - Rendering: rendering.md
      - Sweeps: sweeps.md
      - Fitting: fitting.md
      - Studies: studies.md
  - Reference:
      - Files: files.md
      - API: api.md
      - The papers: papers.md
      - Limits: limits.md
      - Benchmarks: benchmarks.md
      - Extending: extending.md
