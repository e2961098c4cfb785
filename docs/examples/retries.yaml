# A step that fails twice and then succeeds. Only the exit code 75 is retried.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: retries-
spec:
  entrypoint: hail
  templates:
    - name: hail
      retryStrategy:
        limit: 4
        expression: lastRetry.exitCode == "75"
        backoff: {duration: 500ms, factor: 2}
      script:
        image: alpine:3.23
        command: [sh]
        source: |
          if [ {{retries}} -lt 2 ]; then
            echo "no answer to call {{retries}}"
            exit 75
          fi
          echo "the harbour answers"
