openapi: 3.1.0
info:
  title: eddyq
  version: "1"
  description: |
    A continuous query processor: rows in, results out. Names ignore case.
    An operation's `x-role` is the role that a bearer token needs, if the service has tokens. `admin` has them all.
servers: [{url: /}]
security: [{token: []}, {basic: []}, {}]

paths:
  /v1/alerts:
    get:
      operationId: listAlerts
      tags: [results]
      x-role: read
      summary: List what is pending and what is firing
      parameters:
        - $ref: "#/components/parameters/query"
        - $ref: "#/components/parameters/alertState"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/mostAlerts"
      responses:
        "200": {$ref: "#/components/responses/Alerts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/instances:
    get:
      operationId: searchInstances
      tags: [instances]
      x-role: read
      summary: List or search the instances of all templates
      description: In a cluster an instance has retired if it has on any partition, and a list of one state of retirement is in the order of those partitions.
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/instanceState"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
        - $ref: "#/components/parameters/params"
        - $ref: "#/components/parameters/search"
      responses:
        "200":
          description: A page of instances, each with its template's name as `query`.
          content:
            application/json:
              schema:
                type: object
                required: [instances]
                properties:
                  instances: {type: array, items: {$ref: "#/components/schemas/Instance"}}
                  next: {type: string, description: Absent from the last page.}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [service]
      x-role: read
      summary: Get this description
      responses:
        "200": {$ref: "#/components/responses/Description"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries:
    get:
      operationId: listQueries
      tags: [definitions]
      x-role: read
      summary: List the queries, by name
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/nameGlob"
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putQuery
      tags: [definitions]
      x-role: admin
      summary: Create or replace a query
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getQuery
      tags: [definitions]
      x-role: read
      summary: Get a query's definition and status
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteQuery
      tags: [definitions]
      x-role: admin
      summary: Delete a query that nothing reads
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/params:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: postInstances
      tags: [instances]
      x-role: params
      summary: Add, replace or remove a template's instances
      description: A row has an `id` and the parameters, or an `id` and `_op` as `-`. The body is applied whole, or not at all.
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Tally"}
        "409": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Busy"}
        "507": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listInstances
      tags: [instances]
      x-role: read
      summary: List a template's instances
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/instanceState"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
        - $ref: "#/components/parameters/params"
        - $ref: "#/components/parameters/search"
      responses:
        "200": {$ref: "#/components/responses/Instances"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/params/{id}:
    parameters: [{$ref: "#/components/parameters/name"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getInstance
      tags: [instances]
      x-role: read
      summary: Get one instance, and why it retired
      responses:
        "200": {$ref: "#/components/responses/Instance"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteInstance
      tags: [instances]
      x-role: params
      summary: Remove one instance
      responses:
        "200": {$ref: "#/components/responses/Tally"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/results:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: followQuery
      tags: [results]
      x-role: read
      summary: Read a query's results
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/back"
        - $ref: "#/components/parameters/lastEventID"
        - $ref: "#/components/parameters/follow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/plan:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getQueryPlan
      tags: [definitions]
      x-role: read
      summary: Get the modules that a query uses, with whom it shares them, and its state
      parameters:
        - {name: id, in: query, description: The instance of a template to show. The default is the first that is running., schema: {type: string}}
        - $ref: "#/components/parameters/partition"
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getQueryRows
      tags: [results]
      x-role: read
      summary: Get a relation's rows, and the seq to follow on from
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
        - $ref: "#/components/parameters/mostRows"
      responses:
        "200": {$ref: "#/components/responses/Contents"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queries/{name}/why:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: askQueryWhy
      tags: [results]
      x-role: read
      summary: Ask what a query would do with one row, and why
      description: The body is one row. Nothing is changed.
      parameters:
        - {name: id, in: query, description: "The instance, if the query is a template.", schema: {type: string}}
        - $ref: "#/components/parameters/rowStream"
        - $ref: "#/components/parameters/rowPartition"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Why"}
        default: {$ref: "#/components/responses/Error"}
  /v1/results:
    get:
      operationId: followMany
      tags: [results]
      x-role: read
      summary: Read the results of many queries
      description: Queries that are made later are included. Each result has a `cursor` to resume after.
      parameters:
        - $ref: "#/components/parameters/query"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/lastEventID"
        - $ref: "#/components/parameters/follow"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/tags"
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sinks:
    get:
      operationId: listSinks
      tags: [connectors]
      x-role: read
      summary: List the sinks by name, with their state, backlog and last error
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [sinks]
                properties: {sinks: {type: array, items: {$ref: "#/components/schemas/Sink"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sinks/{name}/refused:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listRefused
      tags: [connectors]
      x-role: read
      summary: List the latest results that a sink's receiver refused for good, oldest first
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [refused]
                properties: {refused: {type: array, items: {$ref: "#/components/schemas/Refused"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sources:
    get:
      operationId: listSources
      tags: [connectors]
      x-role: read
      summary: List the sources of streams and tables by name, with their state, lag and last error
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [sources]
                properties: {sources: {type: array, items: {$ref: "#/components/schemas/Source"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sql:
    post:
      operationId: postSQL
      tags: [definitions]
      x-role: read
      summary: Run statements, or follow one SELECT
      description: Statements need the role `admin`, and apply wholly or not at all.
      parameters:
        - {name: only, in: query, schema: {enum: [select]}, description: Refuse anything but one SELECT with no INTO.}
      requestBody: {$ref: "#/components/requestBodies/SQL"}
      responses:
        "200": {$ref: "#/components/responses/SummaryOrResults"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams:
    get:
      operationId: listStreams
      tags: [definitions]
      x-role: read
      summary: List the streams, by name
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/nameGlob"
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putStream
      tags: [definitions]
      x-role: admin
      summary: Create or replace a stream
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getStream
      tags: [definitions]
      x-role: read
      summary: Get a stream's definition and status
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteStream
      tags: [definitions]
      x-role: admin
      summary: Delete a stream that nothing reads
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: postStreamRows
      tags: [rows]
      x-role: write
      summary: Send rows to a stream
      description: >-
        The body is applied whole before the answer, or not at all. In a cluster that has lost a partition, a refusal
        may say that only some rows were applied; a repeat with the same Idempotency-Key applies the rest.
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "429": {$ref: "#/components/responses/Busy"}
        "507": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}/advance:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: advanceStream
      tags: [rows]
      x-role: write
      summary: Close every instant up to and including a time
      requestBody: {$ref: "#/components/requestBodies/Advance"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}/rejected:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listStreamRejected
      tags: [rows]
      x-role: read
      summary: List a stream's latest bad and late rows
      responses:
        "200": {$ref: "#/components/responses/Rejected"}
        default: {$ref: "#/components/responses/Error"}
  /v1/streams/{name}/truncate:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: truncateStream
      tags: [rows]
      x-role: admin
      summary: Drop the history that a stream has retained
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables:
    get:
      operationId: listTables
      tags: [definitions]
      x-role: read
      summary: List the tables, by name
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/nameGlob"
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putTable
      tags: [definitions]
      x-role: admin
      summary: Create or replace a table
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getTable
      tags: [definitions]
      x-role: read
      summary: Get a table's definition and status
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteTable
      tags: [definitions]
      x-role: admin
      summary: Delete a table that nothing reads
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: postTableRows
      tags: [rows]
      x-role: write
      summary: Change a table
      description: A row replaces the one with its key, or deletes it if its `_op` is `-`.
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "429": {$ref: "#/components/responses/Busy"}
        "507": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables/{name}/rejected:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listTableRejected
      tags: [rows]
      x-role: read
      summary: List a table's latest bad rows
      responses:
        "200": {$ref: "#/components/responses/Rejected"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getTableRows
      tags: [results]
      x-role: read
      summary: Get a table's rows
      parameters:
        - $ref: "#/components/parameters/mostRows"
      responses:
        "200": {$ref: "#/components/responses/Contents"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views:
    get:
      operationId: listViews
      tags: [definitions]
      x-role: read
      summary: List the views, by name
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/nameGlob"
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putView
      tags: [definitions]
      x-role: admin
      summary: Create or replace a view
      parameters: [{$ref: "#/components/parameters/force"}]
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getView
      tags: [definitions]
      x-role: read
      summary: Get a view's definition and status
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteView
      tags: [definitions]
      x-role: admin
      summary: Delete a view that nothing reads
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/pause:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: pauseView
      tags: [definitions]
      x-role: admin
      summary: Withhold a view's results
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: resumeView
      tags: [definitions]
      x-role: admin
      summary: Let a paused view catch up
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/rebuild:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: rebuildView
      tags: [definitions]
      x-role: admin
      summary: Rewrite a view from the retained history
      parameters: [{$ref: "#/components/parameters/force"}]
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/history:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getViewHistory
      tags: [definitions]
      x-role: read
      summary: List a view's changes of state, oldest first, also once it is dropped
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses:
        "200":
          description: The changes that are kept.
          content:
            application/json:
              schema:
                type: object
                required: [history]
                properties:
                  history:
                    type: array
                    items:
                      type: object
                      required: [ts, state]
                      properties:
                        ts: {type: string, format: date-time}
                        state: {$ref: "#/components/schemas/ViewState"}
                        reason: {type: string}
                        partition: {type: integer, description: "In a cluster, where it changed."}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/results:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: followView
      tags: [results]
      x-role: read
      summary: Read a view's results
      description: 'The line `{"rewritten":{"from":SEQ}}` says that the results from that seq on replace all before. In a cluster it is of one `partition`.'
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/back"
        - $ref: "#/components/parameters/lastEventID"
        - $ref: "#/components/parameters/follow"
      responses:
        "200": {$ref: "#/components/responses/Results"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/plan:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getViewPlan
      tags: [definitions]
      x-role: read
      summary: Get the modules that a view uses, with whom it shares them, and its state
      parameters:
        - {name: id, in: query, description: The instance of a template to show. The default is the first that is running., schema: {type: string}}
        - $ref: "#/components/parameters/partition"
      responses:
        "200": {$ref: "#/components/responses/Plan"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getViewRows
      tags: [results]
      x-role: read
      summary: Get a view's rows, and the seq to follow on from
      parameters:
        - $ref: "#/components/parameters/mostRows"
      responses:
        "200": {$ref: "#/components/responses/Contents"}
        default: {$ref: "#/components/responses/Error"}
  /v1/views/{name}/why:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: askViewWhy
      tags: [results]
      x-role: read
      summary: Ask what a view would do with one row, and why
      description: The body is one row. Nothing is changed.
      parameters:
        - $ref: "#/components/parameters/rowStream"
        - $ref: "#/components/parameters/rowPartition"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Why"}
        default: {$ref: "#/components/responses/Error"}
  /v1/windows:
    get:
      operationId: listWindows
      tags: [definitions]
      x-role: read
      summary: List the windows, by name
      parameters:
        - $ref: "#/components/parameters/page"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/nameGlob"
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/windows/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: putWindow
      tags: [definitions]
      x-role: admin
      summary: Create or replace a window
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getWindow
      tags: [definitions]
      x-role: read
      summary: Get a window's definition and status
      responses:
        "200": {$ref: "#/components/responses/Definition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteWindow
      tags: [definitions]
      x-role: admin
      summary: Delete a window that nothing reads
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/windows/{name}/rows:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getWindowRows
      tags: [results]
      x-role: read
      summary: Get a materialized window's rows
      parameters:
        - $ref: "#/components/parameters/mostRows"
      responses:
        "200": {$ref: "#/components/responses/Contents"}
        default: {$ref: "#/components/responses/Error"}
  /:
    get:
      operationId: getConsole
      tags: [service]
      x-role: none
      summary: Open the console
      security: []
      responses:
        "200": {description: The console's page., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Error"}
  /console/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getConsoleFile
      tags: [service]
      x-role: none
      summary: Get one of the console's scripts and styles
      security: []
      responses:
        "200": {description: The file.}
        default: {$ref: "#/components/responses/Error"}
  /v1:
    get:
      operationId: getIndex
      tags: [service]
      x-role: read
      summary: List the routes
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /-/healthy:
    get:
      operationId: getHealthy
      tags: [service]
      x-role: none
      summary: Check that the process runs
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /-/ready:
    get:
      operationId: getReady
      tags: [service]
      x-role: none
      summary: Check that it takes rows
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /-/reload:
    post:
      operationId: reload
      tags: [service]
      x-role: admin
      summary: Read the rule file and the tokens again
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        "500": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/eddy:
    get:
      operationId: getEddy
      tags: [service]
      x-role: read
      summary: Get the live picture of the eddy
      description: A picture is taken once a second. It has the 12 busiest routes, and of each its first 10 modules.
      parameters:
        - name: after
          in: query
          description: Only the history that is later than the picture with this `seq`.
          schema: {type: integer, minimum: 0}
        - $ref: "#/components/parameters/partition"
      responses:
        "200":
          description: The latest picture.
          content: {application/json: {schema: {$ref: "#/components/schemas/Eddy"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/demo:
    get:
      operationId: getDemo
      tags: [service]
      x-role: read
      summary: Get the state of the demo's market
      responses:
        "200": {$ref: "#/components/responses/Market"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: steerDemo
      tags: [service]
      x-role: write
      summary: Make the demo's market drift, or switch its own drifting on or off
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              minProperties: 1
              additionalProperties: false
              properties:
                drift: {enum: [next, momentum, volatility, activity], description: The signal that is to be scarce.}
                auto: {type: boolean, description: Whether the market drifts by itself.}
      responses:
        "200": {$ref: "#/components/responses/Market"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster:
    get:
      operationId: getCluster
      tags: [service]
      x-role: read
      summary: Get a cluster's nodes, the owner of each partition and the latest hand-overs
      description: The node answers from what it last heard, so it does so even while it is cut off. A single machine gives 404.
      responses:
        "200":
          description: The cluster as this node knows it.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/backup:
    get:
      operationId: getBackup
      tags: [service]
      x-role: admin
      summary: Get a consistent copy of the data folder
      description: A node of a cluster answers 409, as the data is in JetStream.
      responses:
        "200":
          description: A tar archive. If the backup fails midway, the connection is broken.
          content: {application/x-tar: {}}
        "409": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      x-role: read
      summary: Get the metrics, for Prometheus
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A token of --auth.tokens-file.}
    basic: {type: http, scheme: basic, description: A user of --web.config.file.}

  parameters:
    force:
      name: force
      in: query
      description: Rewrite views even if they then lose stored results.
      schema: {type: boolean, default: false}
    from:
      name: from
      in: query
      description: Only what has this timestamp, or a later one.
      schema: {type: string}
    to:
      name: to
      in: query
      description: Only what has an earlier timestamp. With it, `follow` is false by default.
      schema: {type: string}
    name: {name: name, in: path, required: true, schema: {type: string}}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat is not applied again, and gets the first answer. With another body it gets 422.
      schema: {type: string, minLength: 1, maxLength: 255}
    after:
      name: after
      in: query
      description: The seq to resume after, or for many queries and in a cluster the cursor. 0 is the start. Without it a follower starts now.
      schema: {type: string}
    back:
      name: back
      in: query
      description: Start so many results before `after`, or without that before the end. In a cluster, so many in each partition.
      schema: {type: integer, minimum: 0}
    lastEventID: {name: Last-Event-ID, in: header, description: Takes the place of `after` and `back`., schema: {type: string}}
    follow: {name: follow, in: query, description: "If false, the answer ends after what is kept.", schema: {type: boolean, default: true}}
    id: {name: id, in: query, description: Only the instances with these ids., schema: {type: array, items: {type: string}}}
    tags:
      name: tags
      in: query
      description: Only the instances with these tags, each sent as `tag.NAME=VALUE`.
      style: form
      explode: true
      schema: {type: object, propertyNames: {pattern: '^tag\..'}, additionalProperties: {type: string}}
    query:
      name: query
      in: query
      description: Only the queries whose names match one of these globs, which may have `*`, `?` and `[a-z]`.
      schema: {type: array, items: {type: string}}
    page: {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
    mostRows: {name: limit, in: query, description: At most so many rows., schema: {type: integer, minimum: 1, maximum: 10000}}
    mostAlerts: {name: limit, in: query, description: At most so many of each state., schema: {type: integer, minimum: 1, maximum: 10000}}
    search: {name: search, in: query, description: "A part of an instance's id, or the whole value of a tag or a parameter.", schema: {type: string}}
    params:
      name: params
      in: query
      description: Only the instances with these values of parameters, each sent as `param.NAME=VALUE`.
      style: form
      explode: true
      schema: {type: object, propertyNames: {pattern: '^param\..'}, additionalProperties: {type: string}}
    partition:
      name: partition
      in: query
      description: Only in a cluster, where each partition has an eddy of its own.
      schema: {type: integer, minimum: 0, default: 0}
    rowPartition:
      name: partition
      in: query
      description: Only in a cluster, for a broadcast row and a query that runs on all partitions. Any other row has its own.
      schema: {type: integer, minimum: 0, default: 0}
    rowStream: {name: stream, in: query, description: "The stream that the row is for, if several are read.", schema: {type: string}}
    nameGlob: {name: name, in: query, description: Only the names that match one of these globs., schema: {type: array, items: {type: string}}}
    instanceState: {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
    alertState: {name: state, in: query, schema: {enum: [pending, firing]}}

  requestBodies:
    Rows:
      description: CSV, TSV, NDJSON or a JSON array, plain or as gzip or zstd. The format is told from the content.
      required: true
      content:
        application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Row"}}}
        application/x-ndjson: {schema: {type: string}}
        text/csv: {schema: {type: string}}
    Definition:
      description: What a rule file has for it, as YAML or JSON. It can name no file. `name` may be left out, and `state` and `status` are ignored.
      required: true
      content:
        application/json: {schema: {type: object}}
        application/yaml: {schema: {type: object}}
    SQL:
      required: true
      content: {text/plain: {schema: {type: string}}}
    Advance:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [to]
            properties: {to: {type: [string, number], description: "A time, in any form that a row may have."}}

  responses:
    Market:
      description: The state of the demo's market.
      content: {application/json: {schema: {$ref: "#/components/schemas/Market"}}}
    Error:
      description: A refusal, which names the cause and the way out.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Busy:
      description: Nothing was applied. Send the request again later.
      headers: {Retry-After: {schema: {type: integer}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Text:
      description: Plain text.
      content: {text/plain: {schema: {type: string}}}
    Description:
      description: This document.
      content: {application/yaml: {schema: {type: string}}}
    Receipt:
      description: The request has been applied.
      content:
        application/json:
          schema:
            type: object
            required: [accepted, late, rejected, pending, watermark]
            properties:
              accepted: {type: integer, description: Late rows are among them.}
              late: {type: integer}
              rejected: {type: integer}
              pending: {type: integer, description: Rows that wait for the watermark.}
              watermark: {type: [string, "null"], format: date-time}
              first_rejected: {$ref: "#/components/schemas/Error"}
    Summary:
      description: The change is live.
      content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
    SummaryOrResults:
      description: What the statements changed, or the results of the SELECT until the client leaves.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Summary"}}
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Line"}}
        text/event-stream: {schema: {type: string}}
    Definition:
      description: One definition.
      content: {application/json: {schema: {$ref: "#/components/schemas/Definition"}}}
    Definitions:
      description: A page of definitions, under the last word of the path.
      content:
        application/json:
          schema:
            type: object
            properties: {next: {type: string, description: Absent from the last page.}}
            additionalProperties: {type: array, items: {$ref: "#/components/schemas/Definition"}}
    Tally:
      description: The instances have been changed.
      content:
        application/json:
          schema:
            type: object
            required: [accepted, removed, instances]
            properties:
              accepted: {type: integer, description: "Added, replaced or given again unchanged."}
              removed: {type: integer}
              instances: {type: integer, description: "How many the template has now, retired ones included."}
    Instance:
      description: One instance.
      content: {application/json: {schema: {$ref: "#/components/schemas/Instance"}}}
    Instances:
      description: A page of instances.
      content:
        application/json:
          schema:
            type: object
            required: [params]
            properties:
              params: {type: array, items: {$ref: "#/components/schemas/Instance"}}
              next: {type: string, description: Absent from the last page.}
    Rejected:
      description: The latest rows that were bad or late.
      content:
        application/json:
          schema:
            type: object
            required: [rejected]
            properties:
              rejected:
                type: array
                items:
                  type: object
                  required: [at, kind, reason, row]
                  properties:
                    at: {type: string, format: date-time}
                    kind: {enum: [bad, late]}
                    reason: {type: string}
                    line: {type: integer}
                    column: {type: string}
                    row: {type: string}
                    clipped: {type: boolean}
    Results:
      description: |
        Results and gaps, one a line or one an event, by `Accept`. NDJSON is kept alive by spaces between lines.
        An event's id is the place to resume after, and the event `end` tells that there will be no more.
      headers: {Eddyq-Place: {description: "Where the answer begins, as a value for `after`.", schema: {type: string}}}
      content:
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Line"}}
        text/event-stream: {schema: {type: string}}
    Plan:
      description: An outline of what the query was compiled into, as it stands now.
      content:
        text/plain: {schema: {type: string}}
        application/json:
          schema:
            type: object
            required: [query, unindexed, outline]
            properties:
              partition: {type: integer, description: "In a cluster, the one that answered."}
              query: {type: string}
              id: {type: string, description: The instance that is shown.}
              unindexed: {type: boolean, description: Whether it has a condition that no anchor can use.}
              outline: {type: array, items: {$ref: "#/components/schemas/PlanEntry"}}
    Contents:
      description: The rows held now. A template's have `_id` and `_tags` too.
      content:
        application/json:
          schema:
            type: object
            required: [rows]
            properties:
              rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
              seq: {type: [integer, string], description: "The last result that the rows include, or in a cluster the cursor. Tables and windows have none."}
              cursor: {type: string, description: Only in a cluster.}
              omitted: {type: integer, description: "The rows beyond `limit`, if there are any."}
    Why:
      description: What would come of the row.
      content:
        text/plain: {schema: {type: string}}
        application/json:
          schema:
            type: object
            required: [query, at, verdict, summary, late, results, steps]
            properties:
              partition: {type: integer, description: "In a cluster, the one that answered."}
              query: {type: string}
              id: {type: string}
              at: {type: string, format: date-time}
              verdict: {enum: [result, no_result, waiting, unknown]}
              summary: {type: string}
              late: {type: boolean}
              results:
                type: array
                items: {type: object, properties: {op: {enum: ["+", "-"]}, row: {$ref: "#/components/schemas/Row"}}}
              steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Alerts:
      description: An entry for each key of each instance.
      content:
        application/json:
          schema:
            type: object
            required: [alerts]
            properties:
              pending: {type: integer, description: "With `limit`, how many are pending in all."}
              firing: {type: integer, description: "With `limit`, how many are firing in all."}
              alerts:
                type: array
                items:
                  type: object
                  required: [query, state, since, due, row]
                  properties:
                    query: {type: string}
                    id: {type: string}
                    tags: {$ref: "#/components/schemas/Tags"}
                    state: {enum: [pending, firing]}
                    since: {type: string, format: date-time}
                    due: {type: string, format: date-time}
                    row: {$ref: "#/components/schemas/Row"}

  schemas:
    Cluster:
      type: object
      required: [name, format, replicas, self, connected, nodes, partitions, hand_overs]
      properties:
        name: {type: string}
        format: {type: integer, description: The version of what it stores in JetStream.}
        replicas: {type: integer}
        self: {type: string, description: The id of the node that answered.}
        connected: {type: boolean, description: "Whether JetStream takes that node's heartbeats. If not, the rest may be old."}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        partitions: {type: array, description: By number., items: {$ref: "#/components/schemas/Partition"}}
        hand_overs: {type: array, description: "The latest, newest first.", items: {$ref: "#/components/schemas/HandOver"}}
    Node:
      type: object
      required: [id, address, version, started, leaving, partitions]
      properties:
        id: {type: string}
        address: {type: string, description: Where it listens.}
        version: {type: string}
        started: {type: string, format: date-time}
        leaving: {type: boolean, description: Whether it is handing its partitions over in order to stop.}
        partitions: {type: array, items: {type: integer}}
    Partition:
      type: object
      description: Its figures are those of its owner's last heartbeat.
      required: [partition, owner, state, epoch, since, rows, control_lag, watermark_lag_seconds, unsaved_bytes, log_bytes, memory_bytes]
      properties:
        partition: {type: integer}
        owner: {type: [string, "null"], description: A node's id.}
        state: {enum: [unowned, loading, serving]}
        epoch: {type: integer, description: How often it has been claimed.}
        since: {type: [string, "null"], format: date-time, description: When it was last claimed or released.}
        rows: {type: integer, description: The rows that its streams have accepted.}
        control_lag: {type: integer, description: "The commands for all partitions, such as definitions, that it has yet to apply."}
        watermark_lag_seconds: {type: number, description: How far its slowest watermark is behind the wall clock; 0 if it has none.}
        unsaved_bytes: {type: integer, description: "The log since its last checkpoint, which its next owner would apply again."}
        log_bytes: {type: integer}
        memory_bytes: {type: integer}
    HandOver:
      type: object
      required: [partition, from, to, reason, at, took_seconds]
      properties:
        partition: {type: integer}
        from: {type: [string, "null"]}
        to: {type: string}
        reason:
          enum: [started, balanced, stopped, expired, failed]
          description: It had never had an owner; or its owner had more than its share, stopped cleanly, fell silent, or could not go on with it.
        at: {type: string, format: date-time, description: When it was claimed.}
        took_seconds: {type: number, description: From then until it was served.}
    Connector:
      type: object
      required: [name, kind, state, since, failures]
      properties:
        name: {type: string, description: A source has the name of its stream or table.}
        kind: {type: string, examples: [kafka, webhook]}
        state: {enum: [starting, running, retrying, stopped]}
        since: {type: string, format: date-time, description: When it entered that state.}
        failures: {type: integer, description: Tries that have failed since the service started or the connector was changed.}
        last_error: {type: string, description: It stays after a recovery.}
        failed_at: {type: string, format: date-time, description: The time of that error.}
    Source:
      allOf: [{$ref: "#/components/schemas/Connector"}]
      required: [messages, lag, lag_unit, partitions, gaps]
      properties:
        messages: {type: integer, description: Messages logged since the service started or the source was changed.}
        lag: {type: integer, description: What is known to wait and is not logged yet.}
        lag_unit: {enum: [messages, bytes]}
        partitions: {type: integer}
        gaps: {type: integer, description: Times that messages were gone before they were read.}
    Sink:
      allOf: [{$ref: "#/components/schemas/Connector"}]
      required: [backlog, backlog_bytes, queue_size, blocking, delivered, dropped, refused]
      properties:
        backlog: {type: integer, description: Results in its queue.}
        backlog_bytes: {type: integer}
        queue_size: {type: integer, description: "The cap in bytes, or 0 for a sink with no queue."}
        blocking: {type: boolean, description: Whether rows are refused because its queue is full.}
        delivered: {type: integer}
        dropped: {type: integer, description: Results that a full queue has lost.}
        refused: {type: integer, description: Results that were set aside.}
    Refused:
      type: object
      required: [at, reason, result]
      properties:
        at: {type: string, format: date-time}
        reason: {type: string}
        result: {type: string, description: The result's line of JSON.}
    Market:
      type: object
      required: [signal, mood, signals, auto]
      properties:
        signal: {type: string, description: The signal that is scarce.}
        mood: {type: string}
        signals: {$ref: "#/components/schemas/Names"}
        auto: {type: boolean}
        next_drift_seconds: {type: number, description: Only while `auto` is true.}
    Eddy:
      type: object
      description: A rate is for each second, since the picture before.
      properties:
        partition: {type: integer, description: "In a cluster, the one that answered."}
        seq: {type: integer, description: Counts the pictures since the start.}
        time: {type: string, format: date-time}
        policy: {enum: [adaptive, lottery, static, random]}
        queries: {type: integer, description: "Those that run, with each instance as one."}
        row_rate: {type: number}
        result_rate: {type: number}
        cost_ratio: {type: number}
        route_changes: {type: integer}
        anchor_moves: {type: integer}
        sources:
          type: array
          description: Those that the routes begin at or probe.
          items:
            type: object
            properties:
              name: {type: string}
              kind: {enum: [stream, table, derived]}
              rate: {type: number, description: "A stream's rows."}
              rows: {type: integer, description: In its SteM.}
              bytes: {type: integer, description: Of its SteM.}
        routes: {type: array, description: The busiest first., items: {$ref: "#/components/schemas/Route"}}
        left_out: {type: object, properties: {routes: {type: integer}, modules: {type: integer}}}
        changes:
          type: array
          description: The latest 100, oldest first, with at most 16 from one picture.
          items:
            type: object
            properties:
              seq: {type: integer}
              time: {type: string, format: date-time}
              kind: {enum: [route, anchor]}
              source: {type: string}
              anchor: {type: string, description: After the change.}
              from: {$ref: "#/components/schemas/Names"}
              to: {$ref: "#/components/schemas/Names"}
              slots: {type: integer}
        history:
          type: array
          description: The latest 300 pictures, oldest first.
          items:
            type: object
            properties:
              seq: {type: integer}
              time: {type: string, format: date-time}
              row_rate: {type: number}
              result_rate: {type: number}
              cost_ratio: {type: number}
              selectivity:
                type: object
                description: By the id of a route, and then of a module.
                additionalProperties: {type: object, additionalProperties: {type: number}}
        demo: {$ref: "#/components/schemas/Market"}
    Route:
      type: object
      properties:
        id: {type: string, description: "It outlasts a move of the anchor, if the other modules stay."}
        source: {type: string}
        slots: {type: integer, description: The conjunctions under its anchor. A query with no OR is one.}
        queries: {$ref: "#/components/schemas/Names"}
        feeds_operator: {type: boolean}
        modules:
          type: array
          description: In the order in which tuples came to them, and then those that none came to.
          items:
            type: object
            properties:
              id: {type: string}
              name: {type: string}
              kind: {enum: [anchor, filter, residual, stem]}
              in_rate: {type: number}
              out_rate: {type: number}
              selectivity: {type: [number, "null"]}
              cost_seconds: {type: [number, "null"], description: For each tuple.}
        more_modules: {type: integer}
        flows:
          type: array
          items:
            type: object
            properties:
              from: {type: string, description: "`source`, a module's id, or `more` for the modules left out."}
              to: {type: string, description: "A module's id, `more` or `done`."}
              rate: {type: number}
        match_rate: {type: number, description: Pairs of a tuple and a slot that completed.}
    Error:
      type: object
      required: [error]
      properties: {error: {type: string}, line: {type: integer}, column: {type: integer}}
    Row: {type: object, description: "Values, by the name of their column.", additionalProperties: true}
    PlanEntry:
      type: object
      required: [kind, label, detail, children]
      properties:
        kind: {enum: [query, instance, step, block, conjunction, anchor, filter, residual, guard, probe, operator, state, kept, warning, advice]}
        label: {type: string}
        detail: {type: string}
        shared_with:
          type: object
          description: How many other queries use it, and the first few.
          properties: {queries: {type: integer}, names: {$ref: "#/components/schemas/Names"}}
        held: {type: integer, description: The rows or keys that it holds now.}
        children: {type: array, items: {$ref: "#/components/schemas/PlanEntry"}}
    Tags: {type: object, additionalProperties: {type: string}}
    Names: {type: array, items: {type: string}}
    Summary:
      type: object
      required: [created, replaced, updated, deleted]
      properties:
        created: {$ref: "#/components/schemas/Names"}
        replaced: {$ref: "#/components/schemas/Names"}
        updated: {$ref: "#/components/schemas/Names"}
        deleted: {$ref: "#/components/schemas/Names"}
        warnings:
          type: array
          items: {type: object, properties: {warning: {type: string}, hint: {type: string}, at: {type: string}}}
    Definition:
      type: object
      description: The keys that a rule file has for it, less a template's `params`, and these.
      required: [name, status]
      additionalProperties: true
      properties:
        name: {type: string}
        state: {oneOf: [{$ref: "#/components/schemas/State"}, {enum: [catching_up]}, {$ref: "#/components/schemas/ViewState"}]}
        status:
          type: object
          required: [origin, read_by]
          properties:
            origin: {enum: [file, http]}
            defined: {type: string, description: Its place in the rule file.}
            statements: {type: string, description: The part of it that only SQL can say.}
            read_by: {type: integer, description: The queries that name it.}
            partitions: {enum: [all, home], description: "In a cluster, the partitions that answer a query, a view or a window."}
            reason: {type: string, description: Why a query failed.}
            gives: {enum: [stream, relation]}
            columns: {type: array, items: {type: object, properties: {name: {type: string}, type: {type: string}}}}
            params: {$ref: "#/components/schemas/Names"}
            instances: {type: object, properties: {running: {type: integer}, retired: {type: integer}, failed: {type: integer}}}
            results: {type: integer, description: "The latest seq. In a cluster, the sum of each partition's."}
            clock: {type: [string, "null"], format: date-time}
            held_by: {type: string, description: The stream that the clock waits for.}
            streams: {type: array, items: {type: string}, description: "The streams that it reads, directly or not."}
            clockless: {type: boolean, description: True for a plain filter.}
            since: {type: string, format: date-time, description: When a view entered its state.}
            last_timestamp: {type: [string, "null"], format: date-time, description: The greatest of a view's results.}
            withheld: {type: integer, description: The results that a pause or a rewrite keeps from readers.}
            restart_at: {type: string, format: date-time, description: When auto_restart is to act on a failure.}
            accepted: {type: integer}
            late: {type: integer}
            rejected: {type: integer}
            pending: {type: integer}
            watermark: {type: [string, "null"], format: date-time}
    State: {enum: [running, fired, expired, failed]}
    ViewState: {enum: [CREATED, PROCESSING, IDLE, PAUSED, COMPLETED, FAILED, RESTARTED, REMOVED]}
    Step:
      type: object
      required: [stage, text, outcome, detail, steps]
      properties:
        stage: {type: string}
        text: {type: string}
        outcome: {enum: [pass, fail, "null", wait, info]}
        detail: {type: string}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Instance:
      type: object
      description: One that has retired keeps neither its params nor its tags.
      required: [id, state]
      properties:
        id: {type: string}
        tags: {$ref: "#/components/schemas/Tags"}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string, description: Why it failed.}
        params: {$ref: "#/components/schemas/Row"}
    Line:
      oneOf:
        - $ref: "#/components/schemas/Result"
        - $ref: "#/components/schemas/Gap"
        - {type: object, required: [rewritten], properties: {rewritten: {type: object, properties: {from: {type: integer}}}}}
    Result:
      type: object
      required: [query, seq, ts, op, row]
      properties:
        query: {type: string}
        id: {type: string, description: For an instance of a template.}
        tags: {$ref: "#/components/schemas/Tags"}
        seq: {type: integer, description: "For each query, from 1, with no gaps. In a cluster, for each partition too."}
        partition: {type: integer, description: Only in a cluster.}
        cursor: {type: string, description: "The place to resume after. Only from /v1/results, and in a cluster."}
        ts: {type: string, format: date-time}
        op: {enum: ["+", "-"]}
        row: {$ref: "#/components/schemas/Row"}
    Gap:
      type: object
      description: Results that were dropped before the reader got to them. Both ends are included, and are seqs or cursors.
      required: [gap]
      properties:
        gap:
          type: object
          required: [from, to]
          properties: {from: {type: [integer, string]}, to: {type: [integer, string]}}
        partition: {type: integer, description: "Only in a cluster, where `from` and `to` are this partition's own numbers."}
        cursor: {type: string, description: Only in a cluster.}
