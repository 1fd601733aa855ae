openapi: 3.1.0
info:
  title: rlda
  version: 1.0.0
  description: |
    Enrol labelled vectors or cropped images, and ask for projections and the nearest subject.

    A body is JSON unless its `Content-Type` is `image/*`, `application/octet-stream` or
    `application/x-npy`. Unknown and repeated fields and query parameters are refused. Every `GET`
    also answers `HEAD`, and every reply has an `X-Request-Id`. A subject or sample id in a path is
    percent-encoded.

    `x-least-key` names the weakest key that an operation takes: `none`, `query`, `enrol` or `full`.
    A daemon that has no keys listens only on loopback, and asks for none.
servers:
  - url: http://127.0.0.1:8080
security:
  - key: []
tags:
  - name: Collections
  - name: Samples
  - name: Subjects
  - name: Queries
  - name: Jobs
  - name: Models
  - name: Operations

paths:
  /v1/collections:
    get:
      operationId: listCollections
      tags: [Collections]
      summary: List collections, oldest first
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/CollectionPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    put:
      operationId: putCollection
      tags: [Collections]
      summary: Create a collection, or change its settings
      description: Omitted settings, nested ones too, stay as they were. No data is dropped.
      x-least-key: full
      requestBody: {$ref: "#/components/requestBodies/Settings"}
      responses:
        "200": {$ref: "#/components/responses/Collection"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getCollection
      tags: [Collections]
      summary: Read settings, counts and training state
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Collection"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: patchCollection
      tags: [Collections]
      summary: Change settings, or roll back with pinned_model
      x-least-key: full
      requestBody: {$ref: "#/components/requestBodies/Settings"}
      responses:
        "200": {$ref: "#/components/responses/Collection"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteCollection
      tags: [Collections]
      summary: Erase a collection with its samples, models and jobs
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/input:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    get:
      operationId: getInput
      tags: [Collections]
      summary: Read what a sample or probe must look like
      description: The `input` of the settings, for any key that may send one.
      x-least-key: query
      responses:
        "200":
          description: The input settings.
          content: {application/json: {schema: {$ref: "#/components/schemas/InputSettings"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/samples:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: enrol
      tags: [Samples]
      summary: Enrol a batch
      description: |
        All or nothing, and synced to disk before the reply. Sending a batch again changes nothing.
        A new collection is created from the first sample's shape. A raw image, or the rows of a
        `.npy` array, are enrolled for the `subject` in the query string.
      x-least-key: enrol
      parameters:
        - name: wait
          in: query
          description: Train, and answer once a model covers this batch.
          schema: {type: boolean, default: false}
        - name: replace
          in: query
          description: Let a known id take another input, erasing the old one. Needs the full key.
          schema: {type: boolean, default: false}
        - {$ref: "#/components/parameters/subjectOption"}
        - name: id
          in: query
          description: The id of a raw body's one sample.
          schema: {$ref: "#/components/schemas/Label"}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Enrolment"}}
          image/*: {}
          application/x-npy: {}
      responses:
        "200":
          description: The batch is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listSamples
      tags: [Samples]
      summary: List samples, oldest first
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/subjectOption"}
        - name: inputs
          in: query
          description: |
            Include each input in the form that enrols it again unchanged: float32 vectors as
            base64, float64 vectors as numbers, images as base64 PNG. A page then ends early at
            about 8 MiB.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/SamplePage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/samples/{id}:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/sample"}
    get:
      operationId: getSample
      tags: [Samples]
      summary: Read a sample back
      description: A vector comes as numbers, and an image as the base64 of a grey PNG.
      x-least-key: full
      responses:
        "200":
          description: The sample.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sample"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteSample
      tags: [Samples]
      summary: Erase a sample
      description: A subject goes with its last sample.
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Erasure"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/samples/{id}/image:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/sample"}
    get:
      operationId: getSampleImage
      tags: [Samples]
      summary: Read a sample's image
      x-least-key: full
      parameters:
        - name: crop
          in: query
          description: Scale and crop it as the model in use does, if there is one.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The grey image.
          content: {image/png: {}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/subjects:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    get:
      operationId: listSubjects
      tags: [Subjects]
      summary: List subjects, oldest first
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - name: search
          in: query
          description: Text that the subject must contain, in either ASCII case.
          schema: {type: string}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/SubjectPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/subjects/{subject}:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/subject"}
    get:
      operationId: getSubject
      tags: [Subjects]
      summary: Read a subject
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Subject"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: patchSubject
      tags: [Subjects]
      summary: Rename a subject, or set its role, tags or metadata
      x-least-key: full
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/SubjectFields"
              properties:
                subject: {$ref: "#/components/schemas/Label", description: The new name.}
              unevaluatedProperties: false
      responses:
        "200": {$ref: "#/components/responses/Subject"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteSubject
      tags: [Subjects]
      summary: Erase a subject
      description: |
        It stops matching at once. A job then trains a successor and removes the versions that
        were fitted on it, but for those pinned or marked `keep`.
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Erasure"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/subjects/{subject}/merge:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/subject"}
    post:
      operationId: mergeSubject
      tags: [Subjects]
      summary: Give a subject's samples to another
      description: The reply is the other subject, which keeps its own role, tags and metadata.
      x-least-key: full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [into]
              additionalProperties: false
              properties:
                into: {$ref: "#/components/schemas/Label"}
      responses:
        "200": {$ref: "#/components/responses/Subject"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/identify:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: identify
      tags: [Queries]
      summary: Find the nearest subjects, and decide whether to name one
      description: |
        A raw image or a 1-D `.npy` array is one probe, and a 2-D array is a batch. Each option may
        stand in a JSON body or in the query string. A query waits up to 10 seconds for a
        collection's first model.
      x-least-key: query
      parameters:
        - name: top_k
          in: query
          schema: {$ref: "#/components/schemas/TopK"}
        - {$ref: "#/components/parameters/threshold"}
        - {$ref: "#/components/parameters/tags"}
        - {$ref: "#/components/parameters/min_revision"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Probes"
              properties:
                top_k: {$ref: "#/components/schemas/TopK"}
                threshold: {$ref: "#/components/schemas/Threshold"}
                tags: {$ref: "#/components/schemas/Tags"}
              unevaluatedProperties: false
          image/*: {}
          application/x-npy: {}
      responses:
        "200":
          description: One answer, or for a batch `results` in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identification"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/verify:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: verify
      tags: [Queries]
      summary: Decide whether a probe is the subject that it claims to be
      description: In a batch, a probe's own `subject` overrides the request's.
      x-least-key: query
      parameters:
        - {$ref: "#/components/parameters/subjectOption"}
        - {$ref: "#/components/parameters/threshold"}
        - {$ref: "#/components/parameters/tags"}
        - {$ref: "#/components/parameters/min_revision"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Probes"
              properties:
                subject: {$ref: "#/components/schemas/Label"}
                threshold: {$ref: "#/components/schemas/Threshold"}
                tags: {$ref: "#/components/schemas/Tags"}
              unevaluatedProperties: false
          image/*: {}
          application/x-npy: {}
      responses:
        "200":
          description: One answer, or for a batch `results` in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verification"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/project:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: project
      tags: [Queries]
      summary: Compute matrix * (features - mean)
      description: |
        Projections from different models do not compare. To store them, mark that version `keep`
        and name it in `model`.
      x-least-key: query
      parameters:
        - name: model
          in: query
          schema: {$ref: "#/components/schemas/Version"}
        - {$ref: "#/components/parameters/min_revision"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Probes"
              properties:
                model: {$ref: "#/components/schemas/OptionalVersion", description: Any stored version.}
              unevaluatedProperties: false
          image/*: {}
          application/x-npy: {}
      responses:
        "200":
          description: One projection, or for a batch `results` in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Projection"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/scatter:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    get:
      operationId: getScatter
      tags: [Queries]
      summary: Place samples on the two most discriminant directions
      x-least-key: full
      parameters:
        - name: limit
          in: query
          description: How many subjects, oldest first. Each gives up to 10 samples.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
      responses:
        "200":
          description: The points, subject by subject. With one component, `y` is 0.
          content: {application/json: {schema: {$ref: "#/components/schemas/Scatter"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/train:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: train
      tags: [Jobs]
      summary: Train a new model version
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/wait"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                activate:
                  type: boolean
                  default: true
                  description: False makes a candidate, which serves only once it is pinned.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/evaluations:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    post:
      operationId: evaluate
      tags: [Jobs]
      summary: Measure accuracy, leaving the live model alone
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/wait"}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/EvaluationRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/jobs:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    get:
      operationId: listJobs
      tags: [Jobs]
      summary: List jobs, newest first, without their results
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/jobs/{id}:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    get:
      operationId: getJob
      tags: [Jobs]
      summary: Read a job
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: cancelJob
      tags: [Jobs]
      summary: Cancel a job
      description: An erasure, or a job that has ended, gives 409.
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/models:
    parameters:
      - {$ref: "#/components/parameters/collection"}
    get:
      operationId: listModels
      tags: [Models]
      summary: List model versions, newest first
      x-least-key: full
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/ModelPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/models/{version}:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/version"}
    get:
      operationId: getModel
      tags: [Models]
      summary: Describe a version
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Model"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: patchModel
      tags: [Models]
      summary: Keep a version from retention, or release it
      description: Releasing a version that holds erased samples removes it.
      x-least-key: full
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keep]
              additionalProperties: false
              properties:
                keep: {type: boolean}
      responses:
        "200":
          description: The version, or that it is gone.
          content:
            application/json:
              schema:
                anyOf:
                  - {$ref: "#/components/schemas/Model"}
                  - {$ref: "#/components/schemas/Done"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteModel
      tags: [Models]
      summary: Remove a version that is not in use
      x-least-key: full
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/collections/{collection}/models/{version}/projection:
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/version"}
    get:
      operationId: getProjection
      tags: [Models]
      summary: Export a version's projection, in doubles that read back exactly
      x-least-key: full
      parameters:
        - name: format
          in: query
          schema: {enum: [json, npy], default: json}
        - name: part
          in: query
          description: The array that `format=npy` gives. The mean and the eigenvalues are one row.
          schema: {enum: [matrix, mean, eigenvalues], default: matrix}
      responses:
        "200":
          description: The matrix has one component a row.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Matrix"}}
            application/x-npy: {}
        default: {$ref: "#/components/responses/Problem"}

  /v1/backup:
    get:
      operationId: backup
      tags: [Operations]
      summary: Take a consistent copy of everything but jobs
      x-least-key: full
      responses:
        "200":
          description: The backup.
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: restore
      tags: [Operations]
      summary: Bring a backup back, into an empty store
      description: The body is spooled to the data directory, and is not bound by `max-body`.
      x-least-key: full
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      summary: Read Prometheus metrics
      x-least-key: full
      responses:
        "200":
          description: The text format.
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: getHealth
      tags: [Operations]
      summary: Learn whether the daemon is alive
      x-least-key: none
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Operations]
      summary: Learn whether the daemon can answer queries
      description: 503 while it is stopping, or out of touch with its database.
      x-least-key: none
      security: []
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      operationId: getDescription
      tags: [Operations]
      summary: Read this description
      x-least-key: none
      security: []
      responses:
        "200": {$ref: "#/components/responses/File"}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Problem"}

  /:
    get:
      operationId: getConsole
      tags: [Operations]
      summary: Open the console
      x-least-key: none
      security: []
      responses:
        "200": {$ref: "#/components/responses/File"}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Problem"}

  /console/{file}:
    get:
      operationId: getConsoleFile
      tags: [Operations]
      summary: Read a file of the console
      x-least-key: none
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/File"}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: The daemon's `RLDA_API_KEY`, `RLDA_ENROL_KEY` or `RLDA_QUERY_KEY`.

  parameters:
    collection:
      name: collection
      in: path
      required: true
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}
    subject: {name: subject, in: path, required: true, schema: {$ref: "#/components/schemas/Label"}}
    sample: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Label"}}
    version: {name: version, in: path, required: true, schema: {$ref: "#/components/schemas/Version"}}
    subjectOption: {name: subject, in: query, schema: {$ref: "#/components/schemas/Label"}}
    threshold: {name: threshold, in: query, schema: {$ref: "#/components/schemas/Threshold"}}
    min_revision: {name: min_revision, in: query, schema: {$ref: "#/components/schemas/MinRevision"}}
    tags:
      name: tags
      in: query
      description: Only subjects with all of these, separated by commas.
      schema: {type: string}
    limit:
      name: limit
      in: query
      description: The most items on a page. A value above 10,000 gives pages of 10,000.
      schema: {type: integer, minimum: 1, default: 100}
    cursor:
      name: cursor
      in: query
      description: The `next` of the page before.
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: Answer with 200 once the job has succeeded, and else with its error.
      schema: {type: boolean, default: false}

  requestBodies:
    Settings:
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Settings", unevaluatedProperties: false}

  responses:
    Problem:
      description: |
        400 malformed, 401 no valid key, 403 forbidden, 404 not found, 405 wrong method, 409 not
        possible in this state, 413 past a limit, 422 well formed but unusable, 500 a fault of the
        daemon or its disk, 503 overloaded or stopping (with `Retry-After`), 507 disk full.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Done:
      description: Done.
      content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
    Collection:
      description: The collection.
      content: {application/json: {schema: {$ref: "#/components/schemas/Collection"}}}
    Subject:
      description: The subject.
      content: {application/json: {schema: {$ref: "#/components/schemas/Subject"}}}
    Erasure:
      description: It no longer matches, and the job finishes the erasure.
      content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}
    Job:
      description: The job.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    Model:
      description: The version.
      content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
    File:
      description: The file.
      content: {"*/*": {}}
    Unchanged:
      description: The file still has the tag in `If-None-Match`.

  schemas:
    Problem:
      type: object
      required: [type, title, status, code, detail, request_id]
      additionalProperties: false
      properties:
        type: {const: "about:blank"}
        title: {type: string}
        status: {type: integer, minimum: 400}
        code: {type: string, pattern: "^[a-z0-9_]+$", description: "Stable, for programs."}
        detail: {type: string, minLength: 1, description: "The place, the cause and the cure."}
        request_id: {type: string}
    Failure:
      type: [object, "null"]
      required: [code, detail]
      additionalProperties: false
      properties:
        code: {type: string}
        detail: {type: string}
    Done:
      type: object
      required: [status]
      additionalProperties: false
      properties:
        status: {enum: [ok, ready, deleted, restored]}
        version: {type: string, description: "The daemon's release, from `/healthz`."}

    Label:
      type: [string, integer]
      description: |
        1 to 256 bytes of text without control characters, other than `.` and `..`, held in Unicode
        NFC. An integer means its decimal text. Replies always give a string.
    Tags:
      type: array
      maxItems: 64
      description: Labels without commas. In a query, only subjects with all of them take part.
      items: {$ref: "#/components/schemas/Label"}
    Count: {type: integer, minimum: 0}
    Version: {type: integer, minimum: 1}
    OptionalVersion: {type: [integer, "null"], minimum: 1}
    Numbers: {type: array, items: {type: number}}
    Score:
      type: [number, "null"]
      description: "The cosine, or minus the Euclidean distance, to a subject's mean."
    Rate: {type: [number, "null"], minimum: 0, maximum: 1}
    Time: {type: [string, "null"], format: date-time}
    Next: {type: [string, "null"], description: "The `cursor` of the next page, if there is one."}
    TopK: {type: integer, minimum: 1, default: 5, description: How many candidates.}
    Threshold: {type: [number, "null"], description: "Decides alone, in place of the model's."}
    MinRevision:
      type: integer
      minimum: 0
      description: Answer only once this replica has seen the write that gave this `revision`.

    Method: {enum: [auto, direct, full]}
    Metric: {enum: [auto, euclidean, cosine]}
    TrainingParameters:
      type: object
      description: A parameter that is null or was never set is left to training, and not shown.
      properties:
        method: {$ref: "#/components/schemas/Method"}
        metric: {$ref: "#/components/schemas/Metric"}
        eta: {type: [number, "null"], description: For the direct method.}
        eigen_threshold: {type: [number, "null"], description: For the direct method.}
        eigen_replacement: {type: [number, "null"], description: For the direct method.}
        keep_fraction: {type: [number, "null"], description: For the direct method.}
        shrinkage: {type: [number, "null"], description: For the full method.}
        components: {type: [integer, "null"], minimum: 1}
    ImageParameters:
      type: object
      description: The size to which training scales and crops images, and their features.
      properties:
        width: {type: [integer, "null"], minimum: 1}
        height: {type: [integer, "null"], minimum: 1}
        descriptor: {enum: [auto, gradient, pixels]}
    Parameters:
      allOf:
        - {$ref: "#/components/schemas/TrainingParameters"}
        - {$ref: "#/components/schemas/ImageParameters"}
      properties:
        shrinkage_target: {enum: [identity, diagonal], readOnly: true}
        mirrored: {type: boolean, readOnly: true}
        layout: {type: integer, readOnly: true, description: How the gradient descriptor was pooled.}
      unevaluatedProperties: false
    Features:
      type: [array, "null"]
      minItems: 1
      uniqueItems: true
      items: {type: string, minLength: 1, maxLength: 256}
    InputSettings:
      $ref: "#/components/schemas/ImageParameters"
      description: The first sample sets `type` and `dimension`, unless they are set already.
      properties:
        type: {enum: [vector, image]}
        dimension: {type: [integer, "null"], minimum: 1}
        features:
          $ref: "#/components/schemas/Features"
          description: |
            A name for each number of a vector, by which a client orders a table's columns. Setting
            it moves no stored number. Null or a change of `dimension` removes it, and the list of
            collections leaves it out.
      unevaluatedProperties: false
    Settings:
      type: object
      properties:
        input: {$ref: "#/components/schemas/InputSettings"}
        training:
          $ref: "#/components/schemas/TrainingParameters"
          properties:
            automatic: {type: boolean, default: true, description: Retrain after changes.}
          unevaluatedProperties: false
        false_match_rate:
          type: number
          default: 0.01
          description: The share of strangers that may be named.
        pinned_model: {$ref: "#/components/schemas/OptionalVersion", description: Serve this version until it is null.}
        keep_models: {type: integer, minimum: 1, default: 10}
    Collection:
      $ref: "#/components/schemas/Settings"
      required: [name, input, training, false_match_rate, pinned_model, keep_models, subjects,
                 samples, revision, model, training_state, training_error, open_jobs, created]
      unevaluatedProperties: false
      properties:
        name: {type: string}
        subjects: {$ref: "#/components/schemas/Count"}
        samples: {$ref: "#/components/schemas/Count"}
        revision: {$ref: "#/components/schemas/Count"}
        model: {$ref: "#/components/schemas/OptionalVersion", description: The version in use.}
        training_state: {enum: [idle, pending, running, failed], description: Evaluations do not count.}
        training_error: {$ref: "#/components/schemas/Failure"}
        open_jobs: {$ref: "#/components/schemas/Count"}
        created: {$ref: "#/components/schemas/Time"}
    CollectionPage:
      type: object
      required: [collections, next]
      properties:
        collections: {type: array, items: {$ref: "#/components/schemas/Collection"}}
        next: {$ref: "#/components/schemas/Next"}

    Input:
      type: object
      description: Either `vector` or `image`.
      properties:
        vector:
          type: [array, string]
          items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}
          description: Numbers, kept as doubles, or the base64 of little-endian float32.
        image:
          type: string
          description: The base64 or data URL of a JPEG, PNG or PGM/PPM.
    SubjectFields:
      type: object
      properties:
        role:
          enum: [member, background]
          description: A background subject is trained on, and is never a candidate.
        tags: {$ref: "#/components/schemas/Tags"}
        metadata: {type: [object, "null"], description: Anything; it is replaced whole.}
    Enrolment:
      type: object
      required: [samples]
      additionalProperties: false
      properties:
        samples:
          type: array
          minItems: 1
          items:
            $ref: "#/components/schemas/Input"
            required: [subject]
            unevaluatedProperties: false
            properties:
              subject: {$ref: "#/components/schemas/Label"}
              id: {$ref: "#/components/schemas/Label", description: "By default a keyed hash of subject, input and repeat."}
              repeat:
                $ref: "#/components/schemas/Count"
                description: |
                  How often this subject and input came before, for an import that spans batches.
                  By default it is counted within the batch.
        subjects:
          type: object
          description: Fields for the subjects that this batch creates.
          additionalProperties: {$ref: "#/components/schemas/SubjectFields", unevaluatedProperties: false}
        dimension:
          type: integer
          minimum: 1
          description: |
            The length of every vector. Base64 says nothing of its own shape, so it needs this or
            a collection whose `dimension` is set.
        features:
          $ref: "#/components/schemas/Features"
          description: |
            A name for each number of the vectors. A collection with no names, samples or models
            takes them as `input.features`. One with other names, or another order, answers 409.
    Receipt:
      type: object
      required: [enrolled, unchanged, ids, new_subjects, revision]
      additionalProperties: false
      properties:
        enrolled: {$ref: "#/components/schemas/Count"}
        unchanged: {$ref: "#/components/schemas/Count"}
        ids: {type: array, items: {type: string}}
        new_subjects: {type: array, items: {type: string}}
        revision: {$ref: "#/components/schemas/Count"}
        model: {$ref: "#/components/schemas/OptionalVersion", description: "With `wait`: a version that covers the batch."}
        detail: {type: string, description: "With `wait`: why no model could be made."}
        job: {$ref: "#/components/schemas/OptionalVersion", description: The job that erases replaced samples.}
        retained_models: {type: array, items: {$ref: "#/components/schemas/Version"}}
    Sample:
      $ref: "#/components/schemas/Input"
      required: [id, subject, created]
      unevaluatedProperties: false
      properties:
        id: {type: string}
        subject: {type: string}
        created: {$ref: "#/components/schemas/Time"}
        precision: {enum: [float32, float64]}
        dimension: {$ref: "#/components/schemas/Count"}
        width: {$ref: "#/components/schemas/Count"}
        height: {$ref: "#/components/schemas/Count"}
    SamplePage:
      type: object
      required: [samples, next]
      properties:
        samples: {type: array, items: {$ref: "#/components/schemas/Sample"}}
        next: {$ref: "#/components/schemas/Next"}
    Subject:
      $ref: "#/components/schemas/SubjectFields"
      required: [subject, role, tags, metadata, samples]
      unevaluatedProperties: false
      properties:
        subject: {type: string}
        samples: {$ref: "#/components/schemas/Count"}
        revision: {$ref: "#/components/schemas/Count", description: "After a change, the collection's revision."}
    SubjectPage:
      type: object
      required: [subjects, next]
      properties:
        subjects: {type: array, items: {$ref: "#/components/schemas/Subject"}}
        next: {$ref: "#/components/schemas/Next"}
    Erasure:
      type: object
      required: [samples, revision, job, retained_models]
      additionalProperties: false
      properties:
        samples: {$ref: "#/components/schemas/Count", description: How many were erased.}
        revision: {$ref: "#/components/schemas/Count"}
        job: {$ref: "#/components/schemas/OptionalVersion"}
        retained_models:
          type: array
          description: Pinned or kept versions that were fitted on them. Releasing one removes it.
          items: {$ref: "#/components/schemas/Version"}

    Probes:
      $ref: "#/components/schemas/Input"
      description: One input, or a batch in `probes`.
      properties:
        probes:
          type: array
          minItems: 1
          items:
            $ref: "#/components/schemas/Input"
            unevaluatedProperties: false
            properties:
              subject: {$ref: "#/components/schemas/Label", description: Only to verify.}
        min_revision: {$ref: "#/components/schemas/MinRevision"}
    Identified:
      type: object
      properties:
        decision:
          enum: [match, unknown, ambiguous, uncalibrated]
          description: |
            `ambiguous`: two subjects pass and the data cannot tell them apart. `uncalibrated`: too
            little is enrolled to set a threshold.
        subject: {type: [string, "null"], description: Null unless it is a match.}
        score: {$ref: "#/components/schemas/Score"}
        threshold: {type: [number, "null"]}
        reason: {type: string, description: "Why it is no match, and what would help."}
        candidates:
          type: array
          description: The exact ranking.
          items:
            type: object
            required: [subject, score]
            additionalProperties: false
            properties:
              subject: {type: string}
              score: {type: number}
      dependentRequired: {decision: [subject, score, threshold, candidates]}
    Identification:
      $ref: "#/components/schemas/Identified"
      required: [model]
      oneOf: [{required: [decision]}, {required: [results]}]
      unevaluatedProperties: false
      properties:
        model: {$ref: "#/components/schemas/Version"}
        results: {type: array, items: {$ref: "#/components/schemas/Identified", required: [decision]}}
    Verified:
      type: object
      properties:
        decision: {enum: [match, no_match, ambiguous, uncalibrated]}
        subject: {type: [string, "null"], description: Null unless it is a match.}
        score: {$ref: "#/components/schemas/Score"}
        threshold: {type: [number, "null"]}
        reason: {type: string}
      dependentRequired: {decision: [subject, score, threshold]}
    Verification:
      $ref: "#/components/schemas/Verified"
      required: [model]
      oneOf: [{required: [decision]}, {required: [results]}]
      unevaluatedProperties: false
      properties:
        model: {$ref: "#/components/schemas/Version"}
        results: {type: array, items: {$ref: "#/components/schemas/Verified", required: [decision]}}
    Projection:
      type: object
      required: [model, checksum]
      oneOf: [{required: [projection]}, {required: [results]}]
      additionalProperties: false
      properties:
        model: {$ref: "#/components/schemas/Version"}
        checksum: {$ref: "#/components/schemas/Checksum"}
        projection: {$ref: "#/components/schemas/Numbers"}
        results:
          type: array
          items:
            type: object
            required: [projection]
            properties:
              projection: {$ref: "#/components/schemas/Numbers"}
    Scatter:
      type: object
      required: [model, points]
      properties:
        model: {$ref: "#/components/schemas/Version"}
        points:
          type: array
          items:
            type: object
            required: [subject, x, "y"]
            properties: {subject: {type: string}, x: {type: number}, "y": {type: number}}

    Checksum: {type: string, pattern: "^[0-9a-f]{64}$", description: SHA-256 of the model.}
    Model:
      type: object
      required: [version, method, metric, parameters, components, features, subjects, samples,
                 revision, threshold, verify_threshold, calibration, held_out_error,
                 baseline_error, trials, active, pinned, keep, candidate, holds_erased, checksum,
                 size, created]
      additionalProperties: false
      properties:
        version: {$ref: "#/components/schemas/Version"}
        method: {$ref: "#/components/schemas/Method"}
        metric: {$ref: "#/components/schemas/Metric"}
        parameters: {$ref: "#/components/schemas/Parameters"}
        components: {$ref: "#/components/schemas/Count"}
        features: {$ref: "#/components/schemas/Count"}
        subjects: {$ref: "#/components/schemas/Count"}
        samples: {$ref: "#/components/schemas/Count"}
        revision: {$ref: "#/components/schemas/Count", description: The revision that it was trained on.}
        threshold:
          type: [number, "null"]
          description: For the present `false_match_rate` and number of members.
        verify_threshold: {type: [number, "null"]}
        calibration:
          type: object
          description: The evidence behind the thresholds.
          required: [basis, stranger_subjects, stranger_scores, member_scores, gallery_size]
          properties:
            basis: {type: string}
            stranger_subjects: {$ref: "#/components/schemas/Count"}
            stranger_scores: {$ref: "#/components/schemas/Count"}
            member_scores: {$ref: "#/components/schemas/Count"}
            gallery_size: {$ref: "#/components/schemas/Count"}
        held_out_error: {$ref: "#/components/schemas/Rate", description: Rank-1 error on held-out samples.}
        baseline_error: {$ref: "#/components/schemas/Rate", description: The same for the nearest mean with no LDA.}
        trials:
          type: array
          description: What training tried.
          items:
            type: object
            required: [parameters, held_out_error]
            properties:
              parameters: {$ref: "#/components/schemas/Parameters"}
              held_out_error: {$ref: "#/components/schemas/Rate"}
        active: {type: boolean}
        pinned: {type: boolean}
        keep: {type: boolean}
        candidate: {type: boolean, description: It serves only when pinned.}
        holds_erased: {type: boolean, description: It was fitted on samples since erased.}
        checksum: {$ref: "#/components/schemas/Checksum"}
        size: {$ref: "#/components/schemas/Count", description: The bytes of its file.}
        created: {$ref: "#/components/schemas/Time"}
    ModelPage:
      type: object
      required: [models, next]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        next: {$ref: "#/components/schemas/Next"}
    Matrix:
      type: object
      required: [model, checksum, mean, matrix, eigenvalues]
      additionalProperties: false
      properties:
        model: {$ref: "#/components/schemas/Version"}
        checksum: {$ref: "#/components/schemas/Checksum"}
        mean: {$ref: "#/components/schemas/Numbers"}
        matrix: {type: array, items: {$ref: "#/components/schemas/Numbers"}}
        eigenvalues: {$ref: "#/components/schemas/Numbers", description: "Each row's between-subject variance."}

    Job:
      type: object
      required: [id, kind, state, progress, automatic, model, result, error, created, started,
                 finished]
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/Version"}
        kind: {enum: [train, evaluate, erase]}
        state: {enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, minimum: 0, maximum: 1}
        automatic: {type: boolean}
        model: {$ref: "#/components/schemas/OptionalVersion", description: The version that it made.}
        result:
          description: The report of an evaluation that has succeeded.
          oneOf:
            - {type: "null"}
            - {$ref: "#/components/schemas/Evaluation"}
        error: {$ref: "#/components/schemas/Failure"}
        created: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        finished: {$ref: "#/components/schemas/Time"}
    JobPage:
      type: object
      required: [jobs, next]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next: {$ref: "#/components/schemas/Next"}
    EvaluationRequest:
      type: object
      additionalProperties: false
      properties:
        splits: {type: integer, minimum: 1, maximum: 20, default: 5}
        enrolled:
          type: integer
          minimum: 1
          description: Samples a subject to train on, leaving at least one. By default four fifths.
        stranger_fraction:
          type: number
          minimum: 0
          maximum: 0.9
          default: 0.2
          description: The share of subjects that play strangers, for the open-set figures.
        seed: {type: integer, minimum: 0, default: 1}
        probes:
          type: array
          description: |
            Tried in place of splits, on a model of all samples. One whose subject is missing or
            not enrolled is a stranger.
          items:
            $ref: "#/components/schemas/Input"
            unevaluatedProperties: false
            properties:
              subject: {type: [string, integer, "null"]}
        sweep:
          type: [array, object]
          description: |
            Up to 32 changes to the collection's parameters, each tried on the same splits: a list
            of them, or an object of lists for every combination, such as
            `{"method": ["direct"], "eta": [0.001, 0.1, 1]}`.
          items: {$ref: "#/components/schemas/Parameters"}
    Figures:
      type: object
      required: [parameters, chosen, member_probes, stranger_probes, rank1, rank1_deviation, eer,
                 eer_threshold, decisions]
      properties:
        parameters: {$ref: "#/components/schemas/Parameters", description: As asked.}
        chosen: {$ref: "#/components/schemas/Parameters", description: "By the first split's training."}
        member_probes: {$ref: "#/components/schemas/Count"}
        stranger_probes: {$ref: "#/components/schemas/Count"}
        rank1: {$ref: "#/components/schemas/Rate", description: The share of probes that ranked their subject first.}
        rank1_deviation: {$ref: "#/components/schemas/Rate", description: Its standard deviation between splits.}
        eer: {$ref: "#/components/schemas/Rate", description: The equal error rate of verification.}
        eer_threshold: {type: [number, "null"]}
        decisions:
          type: object
          description: "What the models' own decisions did, at `false_match_rate`."
          required: [threshold, members_named, members_misnamed, strangers_named]
          properties:
            threshold: {type: [number, "null"]}
            members_named: {$ref: "#/components/schemas/Rate"}
            members_misnamed: {$ref: "#/components/schemas/Rate"}
            strangers_named: {$ref: "#/components/schemas/Rate"}
    Curve:
      type: array
      description: The errors made by accepting scores of at least `threshold`, which rises.
      items:
        type: object
        required: [threshold, false_match_rate, false_non_match_rate]
        properties:
          threshold: {type: [number, "null"]}
          false_match_rate: {$ref: "#/components/schemas/Rate"}
          false_non_match_rate: {$ref: "#/components/schemas/Rate"}
    Evaluation:
      $ref: "#/components/schemas/Figures"
      description: The figures, curves and findings are those of the sweep's best entry.
      required: [supplied_probes, splits, enrolled, seed, false_match_rate, subjects, samples,
                 samples_left_out, cmc, det, open_set, confusions, suspects, sweep, best]
      unevaluatedProperties: false
      properties:
        supplied_probes: {type: boolean}
        splits: {$ref: "#/components/schemas/Count"}
        enrolled: {type: [integer, "null"]}
        seed: {$ref: "#/components/schemas/Count"}
        false_match_rate: {$ref: "#/components/schemas/Rate"}
        subjects: {$ref: "#/components/schemas/Count"}
        samples: {$ref: "#/components/schemas/Count"}
        samples_left_out: {$ref: "#/components/schemas/Count", description: A large collection is subsampled.}
        cmc:
          type: array
          description: Item k is the share of probes whose subject was among the first k + 1.
          items: {$ref: "#/components/schemas/Rate"}
        det: {$ref: "#/components/schemas/Curve", description: "Other subjects accepted, and the own subject refused."}
        open_set: {$ref: "#/components/schemas/Curve", description: "Strangers named, and members not given their name."}
        confusions:
          type: array
          description: The most confused pairs. Those with a subject since erased are left out.
          items:
            type: object
            required: [first, second, confusions, probes]
            properties:
              first: {type: string}
              second: {type: string}
              confusions: {$ref: "#/components/schemas/Count"}
              probes: {$ref: "#/components/schemas/Count"}
        suspects:
          type: array
          description: Samples that look mislabelled. Those since erased are left out.
          items:
            type: object
            required: [subject, resembles, own_score, other_score]
            properties:
              sample: {type: string, description: Its id.}
              probe: {$ref: "#/components/schemas/Count", description: "Or its place among the supplied probes."}
              subject: {type: string}
              resembles: {type: string}
              own_score: {$ref: "#/components/schemas/Score"}
              other_score: {$ref: "#/components/schemas/Score"}
        sweep: {type: array, items: {$ref: "#/components/schemas/Figures"}}
        best: {$ref: "#/components/schemas/Count", description: The place in `sweep` of the highest `rank1`.}
