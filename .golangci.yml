version: "2"
run:
  build-tags: [bench, cluster, release, upgrade]
linters:
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # A marker cannot be split.
      - linters: [lll]
        source: "// \\+kubebuilder"
  settings:
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/gomega
        - github.com/microoperators/microoperators/e2e/specs
        - github.com/microoperators/microoperators/e2e/psc/psctest
        - github.com/microoperators/microoperators/e2e/solokubeclients/solotest
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages:
                - github.com/onsi/ginkgo/v2
                - github.com/onsi/gomega
                - github.com/microoperators/microoperators/e2e/specs
                - github.com/microoperators/microoperators/e2e/psc/psctest
                - github.com/microoperators/microoperators/e2e/solokubeclients/solotest
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/microoperators/microoperators]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
