version: v2
clean: true
inputs:
  - directory: ..
    paths:
      - ../protos/platecount/v1/access.proto
      - ../protos/platecount/v1/models.proto
      - ../protos/platecount/v1/plates.proto
      - ../protos/platecount/v1/reports.proto
      - ../protos/platecount/v1/samples.proto
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: src/gen
    opt: target=ts
    include_imports: true
