version: v2
modules:
  - path: protos
lint:
  use: [STANDARD]
  # As in Google's API guidelines, a method that changes a resource returns that resource.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
  ignore_only:
    # No client sees these messages, and they are stored by field number, so their names are free.
    FIELD_SAME_JSON_NAME: [protos/platecount/v1/measurements.proto]
    FIELD_SAME_NAME: [protos/platecount/v1/measurements.proto]
    FIELD_SAME_TYPE: [protos/platecount/v1/measurements.proto]
    MESSAGE_NO_DELETE: [protos/platecount/v1/measurements.proto]
