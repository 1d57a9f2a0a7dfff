title: Capsules for Sound Event Detection
author: the rescaps contributors
copyright: "2027"
logo: ""

execute:
  execute_notebooks: "off"  # book/_ext/chapters.py executes them, two at a time
  stderr_output: warn

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

html:
  favicon: book/_static/favicon.svg

repository:
  url: ""  # book/_ext/downloads.py makes the Colab buttons, from the git remote

sphinx:
  local_extensions:
    chapters: book/_ext
    reading: book/_ext
  recursive_update: true
  config:
    extensions:  # in full, to leave out Thebe, which needs a network
      - chapters
      - jupyter_book
      - myst_nb
      - reading
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
    include_patterns: ["book/**"]
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_copy_source: false
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
      use_fullscreen_button: false
    autodoc_typehints: none
    autodoc_member_order: bysource
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_render_markdown_format: myst
