version: v2
modules:
  - path: protos
lint:
  use: [STANDARD]
  # As in Google's API guidelines, a method that changes a resource returns that resource.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
