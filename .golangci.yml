version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    # The layers of docs/architecture.md. Each rule denies one layer's packages to the files of all the layers
    # below it, and of the packages that know no rule of a board. The compiler forbids importing the root.
    depguard:
      rules:
        validate:
          files:
            - "!$test"
            - &stores "**/{store/**,laureltype/*}"
            - &leaves "**/internal/{key,rank,decimal,formula,period,index,mirror,backup,tabular,wallclock,etag,hashset,paging,wait,jsonerror,jsonfilter,budget,bufferedconn}/*"
            - "**/internal/{validate,apierror,clock}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/validate$}
            - {pkg: github.com/laurel/laurel/internal/apierror$}
            - {pkg: github.com/laurel/laurel/internal/clock$}
        background:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/background$}
        commit:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/commit$}
        schema:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/schema$}
        system:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/system$}
        auth:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/auth$}
            - {pkg: github.com/laurel/laurel/internal/profile$}
        board:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/board$}
        recovery:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/recovery$}
            - {pkg: github.com/laurel/laurel/internal/delivery$}
        query:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/query$}
        live:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/live$}
        write:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/write$}
        reconcile:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write,reconcile,lifecycle}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/reconcile$}
            - {pkg: github.com/laurel/laurel/internal/lifecycle$}
        moderation:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write,reconcile,lifecycle,moderation,importer,rollup}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/moderation$}
            - {pkg: github.com/laurel/laurel/internal/importer$}
            - {pkg: github.com/laurel/laurel/internal/rollup$}
        boardcopy:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write,reconcile,lifecycle,moderation,importer,rollup,boardcopy,flush}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/boardcopy$}
            - {pkg: github.com/laurel/laurel/internal/flush$}
        maintenance:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write,reconcile,lifecycle,moderation,importer,rollup,boardcopy,flush,maintenance}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/maintenance$}
        serverapi:
          files:
            - "!$test"
            - *stores
            - *leaves
            - "**/internal/{validate,apierror,clock,background,commit,schema,system,auth,profile,board,recovery,delivery,query,live,write,reconcile,lifecycle,moderation,importer,rollup,boardcopy,flush,maintenance,serverapi}/*"
          deny:
            - {pkg: github.com/laurel/laurel/internal/serverapi$}
        front-ends:
          files: ["!$test", "**/{archive,client,console,metrics,transfer,webhook,cmd,examples}/**"]
          deny:
            - {pkg: github.com/laurel/laurel/internal/schema$, desc: use the public API}
            - {pkg: github.com/laurel/laurel/internal/board$, desc: use the public API}
            - {pkg: github.com/laurel/laurel/internal/commit$, desc: use the public API}
            - {pkg: github.com/laurel/laurel/internal/serverapi$, desc: use the public API}
formatters:
  enable: [gofmt]
