version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting

  settings:
    errcheck:
      # A report's writes are checked once, when it is flushed.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln

    gocritic:
      disabled-checks:
        - appendAssign # appending to another slice's memory is how buffers are reused
        - argOrder # it misreads a search in a constant list of letters

    misspell:
      ignore-rules: [mosquitto]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

    # The engine is a function of its input: time, cost readings and randomness
    # are handed in. The exclusions below confine these rules to the engine and
    # the packages under it.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer|Local)$
          msg: the engine reads no clock; hand the time in
        - pattern: ^rand\.(N|(Int|Uint|Float|Norm|Exp|Perm|Shuffle)\w*)$
          pkg: ^math/rand
          msg: the engine has no global randomness; hand a seeded *rand.Rand in
        - pattern: ^(fmt\.Print(f|ln)?|println)$
          msg: the engine prints nothing

    # Imports point one way:
    #
    #   cmd → service → server, connect, replay → machine → catalog, engine
    #   engine → compile → eddy, stem, predindex, relop, emit, plan
    #   stem → window;  catalog → queries → plan
    #
    # A lax list allows whatever it does not deny, and a longer prefix wins over
    # a shorter one. Tests may import across layers.
    depguard:
      rules:
        leaves:
          files:
            - "**/internal/{column,crew,exact,heap,multi,radix,snap,stats}/*.go"
            - "**/lineage/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/eddyq/eddyq/internal/snap
          deny:
            - {pkg: github.com/eddyq/eddyq, desc: this package imports no other of ours but snap}
        eddy:
          files: ["**/eddy/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/eddyq/eddyq/internal/column
            - github.com/eddyq/eddyq/internal/stats
            - github.com/eddyq/eddyq/lineage
          deny:
            - {pkg: github.com/eddyq/eddyq, desc: "the eddy knows modules only by their interface"}
        values:
          files:
            - "**/internal/{keys,literal,literal/rawjson,expr,codec,rowset,partition}/*.go"
            - "**/queries/{plan,cql}/*.go"
            - "**/window/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/eddyq/eddyq/internal/column
            - github.com/eddyq/eddyq/internal/heap
            - github.com/eddyq/eddyq/internal/keys
            - github.com/eddyq/eddyq/internal/literal
            - github.com/eddyq/eddyq/internal/multi
            - github.com/eddyq/eddyq/internal/partition
            - github.com/eddyq/eddyq/internal/snap
            - github.com/eddyq/eddyq/queries/plan
          deny:
            - {pkg: github.com/eddyq/eddyq, desc: this package lies under the modules and the checker}
        modules:
          files:
            - "**/{stem,predindex}/*.go"
            - "**/internal/{emit,relop}/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/eddyq/eddyq/eddy
            - github.com/eddyq/eddyq/internal/column
            - github.com/eddyq/eddyq/internal/crew
            - github.com/eddyq/eddyq/internal/emit
            - github.com/eddyq/eddyq/internal/exact
            - github.com/eddyq/eddyq/internal/expr
            - github.com/eddyq/eddyq/internal/heap
            - github.com/eddyq/eddyq/internal/keys
            - github.com/eddyq/eddyq/internal/multi
            - github.com/eddyq/eddyq/internal/radix
            - github.com/eddyq/eddyq/internal/rowset
            - github.com/eddyq/eddyq/internal/snap
            - github.com/eddyq/eddyq/internal/stats
            - github.com/eddyq/eddyq/lineage
            - github.com/eddyq/eddyq/queries/plan
            - github.com/eddyq/eddyq/window
          deny:
            - {pkg: github.com/eddyq/eddyq, desc: modules and operators do not know what wires them}
        compile:
          files: ["**/internal/compile/*.go", "!$test"]
          deny:
            - {pkg: github.com/eddyq/eddyq/internal/engine, desc: the engine imports the compiler}
        engine:
          files:
            - "**/{eddy,lineage,predindex,stem,window}/*.go"
            - "**/internal/{column,compile,emit,engine,exact,expr,heap,keys,literal,literal/rawjson,multi,radix,relop,rowset,stats}/*.go"
            - "**/queries/plan/*.go"
            - "!$test"
          list-mode: lax
          allow: [net/netip, github.com/eddyq/eddyq/queries/plan]
          deny:
            - {pkg: os, desc: the engine opens no file}
            - {pkg: io/fs, desc: the engine opens no file}
            - {pkg: net, desc: the engine opens no socket}
            - {pkg: syscall, desc: the engine makes no system call}
            - {pkg: log, desc: the engine prints nothing}
            - {pkg: crypto/rand, desc: randomness is handed to the engine}
            - {pkg: github.com/eddyq/eddyq/queries, desc: the engine takes plans and never SQL}
            - {pkg: github.com/eddyq/eddyq/internal/catalog, desc: the engine takes plans and never definitions}
            - {pkg: github.com/eddyq/eddyq/internal/codec, desc: the engine takes batches and never bytes}
            - {pkg: github.com/eddyq/eddyq/internal/machine, desc: the machine drives the engine}
            - {pkg: github.com/eddyq/eddyq/internal/output, desc: results are encoded above the engine}
        definitions:
          files: ["**/queries/*.go", "**/queries/{logical,rulefile,spread}/*.go", "**/internal/catalog/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/eddyq/eddyq/internal/codec
            - github.com/eddyq/eddyq/internal/column
            - github.com/eddyq/eddyq/internal/expr
            - github.com/eddyq/eddyq/internal/literal
            - github.com/eddyq/eddyq/internal/partition
            - github.com/eddyq/eddyq/internal/snap
            - github.com/eddyq/eddyq/queries
          deny:
            - {pkg: github.com/eddyq/eddyq, desc: definitions know nothing of what runs them}
        front-ends:
          files: ["**/internal/{compile,engine,machine,output}/*.go", "!$test"]
          deny:
            - {pkg: github.com/eddyq/eddyq$, desc: the root package is a facade over the machine}
            - {pkg: github.com/eddyq/eddyq/metrics, desc: front ends import the machine}
            - {pkg: github.com/eddyq/eddyq/internal/replay, desc: front ends import the machine}
            - {pkg: github.com/eddyq/eddyq/internal/server, desc: front ends import the machine}
            - {pkg: github.com/eddyq/eddyq/internal/service, desc: front ends import the machine}
        server:
          files: ["**/internal/{server,replay}/*.go", "**/metrics/*.go", "!$test"]
          deny:
            - {pkg: github.com/eddyq/eddyq/internal/service, desc: the service wires the other packages together}
        connectors:
          files: ["**/internal/connect/**", "!**/internal/connect/connecttest/*.go", "!$test"]
          deny:
            - {pkg: github.com/eddyq/eddyq/internal/server, desc: connectors drive the machine and never the HTTP API}
            - {pkg: github.com/eddyq/eddyq/internal/service, desc: the service wires the other packages together}
        cluster:
          files: ["**/internal/cluster/**", "!**/internal/cluster/nodetest/*.go", "!$test"]
          deny:
            - {pkg: github.com/eddyq/eddyq/internal/service, desc: the service wires the other packages together}
        one-machine:
          files: ["**/internal/{machine,store,wal,views,outbox,server}/*.go", "!$test"]
          deny:
            - {pkg: github.com/nats-io, desc: a partition is an ordinary machine and knows nothing of NATS}
        prometheus:
          files: ["!**/metrics/*.go", "!$test"]
          deny:
            - {pkg: github.com/prometheus/client_golang, desc: only metrics imports the Prometheus client}
        yaml:
          files: ["!**/queries/rulefile/*.go", "!$test"]
          deny:
            - {pkg: gopkg.in/yaml.v3, desc: "yaml.v3 is archived, so it stays behind rulefile"}
        btree:
          files: ["!**/stem/*.go", "!**/internal/{relop,rowset}/*.go", "!$test"]
          deny:
            - {pkg: github.com/google/btree, desc: "btree is archived, so it stays behind the ordered indexes"}

  exclusions:
    rules:
      # Closing what was only read cannot lose anything.
      - linters: [errcheck]
        text: (\.Close|os\.Remove(All)?)` is not checked
      - linters: [forbidigo]
        path-except: ^(eddy|lineage|predindex|stem|window|queries/plan|internal/(column|compile|emit|engine|exact|expr|heap|keys|literal|multi|radix|relop|rowset|stats))/
      - linters: [forbidigo]
        path: _test\.go$
      # A test builds a few short strings, and += reads better.
      - linters: [modernize]
        path: _test\.go$
        text: ^stringsbuilder

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/eddyq/eddyq]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  # Paths in this file are relative to it, whichever module is being linted.
  relative-path-mode: cfg
