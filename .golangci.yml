version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
  exclusions:
    # Generated files are linted too: they are the product.
    generated: disable
    presets:
      - std-error-handling
    rules:
      # Other generators' output is not ours to change.
      - path: \.(pb|connect|gen|sql)\.go$
        linters: [bodyclose, errcheck, errorlint, misspell, revive, staticcheck, unconvert, unused]
      # A wrapper hands the response to its caller.
      - path: _resil(_test)?\.go$
        linters: [bodyclose]
      # It spells out embedded fields, which another field may shadow.
      - path: _resil(_test)?\.go$
        text: QF1008
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
