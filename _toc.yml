format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/00-tour
  - caption: Sound and scores
    chapters:
      - file: book/01-log-mels
      - file: book/02-task
      - file: book/03-scoring
  - caption: Capsules
    chapters:
      - file: book/keras-primer
      - file: book/04-capsules
      - file: book/05-routing
  - caption: Parallel CapsNet
    chapters:
      - file: book/06-covered-area
      - file: book/07-parallel-capsnet
  - caption: ResCapsnet-BiGRU
    chapters:
      - file: book/08-cram
      - file: book/09-weak-labels
      - file: book/10-rescapsnet
      - file: book/11-decoding
  - caption: Training and judging
    chapters:
      - file: book/12-training-parallel
      - file: book/13-training-rescapsnet
      - file: book/14-what-reproduces
  - caption: Going further
    chapters:
      - file: book/15-your-own-sounds
      - file: book/16-beyond
      - file: book/17-teachers-and-encoders
  - caption: Reference
    chapters:
      - file: book/reference/notation
      - file: book/reference/api
      - file: book/reference/own-models
      - file: book/reference/blocks
      - file: book/reference/cli
      - file: book/reference/data
      - file: book/reference/labels
      - file: book/reference/detector
      - file: book/reference/performance
      - file: book/reference/bibliography
