apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: backoff-
spec:
  entrypoint: fetch
  templates:
    - name: fetch
      retryStrategy:
        limit: 4
        backoff: {duration: 12m, factor: 2}
      container:
        image: alpine:3.23
        command: ["false"]
