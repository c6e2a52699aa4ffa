version: "2"

run:
  build-tags: [vm, bench]

linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, revive, unconvert]
  settings:
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    # Close, Flush, Remove and printing may go unchecked.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
