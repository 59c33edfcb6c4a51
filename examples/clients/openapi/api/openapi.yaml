openapi: 3.0.3
info:
  title: Documents
  version: "1"
paths:
  /documents:
    post:
      operationId: createDocument
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Document"}
      responses:
        "201": {description: The document was created.}
  /documents/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getDocument
      responses:
        "200":
          description: The document.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Document"}
        "404": {description: There is no such document.}
    put:
      operationId: putDocument
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Document"}
      responses:
        "204": {description: The document was stored.}
components:
  schemas:
    Document:
      type: object
      required: [text]
      properties:
        text: {type: string}
