# Each way in which the executor and the toolbox are started, in images that have no C library or another one.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: no-libc-}
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - - {name: serve, template: serve}
          - {name: preload, template: preload}
        - - name: fetch
            template: fetch
            arguments: {parameters: [{name: url, value: "http://{{steps.serve.ip}}/cgi-bin/any"}]}
          - name: call
            template: call
            arguments: {parameters: [{name: url, value: "http://{{steps.serve.ip}}/cgi-bin/any"}]}
    - name: serve
      daemon: true
      container:
        image: busybox
        command: [sh, -c]
        args:
          - |
            mkdir -p /www/cgi-bin
            printf '#!/bin/sh\nhead -c "${CONTENT_LENGTH:-0}" >/dev/null; printf "Content-Type: text/plain\\r\\n\\r\\nhello"' >/www/cgi-bin/any
            chmod +x /www/cgi-bin/any
            exec httpd -f -h /www
        readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
    # The library is for the command. If the executor loaded it, that would end at once.
    - name: preload
      container:
        image: python:alpine3.23
        env: [{name: LD_PRELOAD, value: /usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64-linux-gnu.so}, {name: LD_BIND_NOW, value: "1"}]
        command: [/bin/busybox, sh, -c, 'test -n "$LD_PRELOAD"']
    - name: fetch
      inputs:
        parameters: [{name: url}]
        artifacts: [{name: in, path: /tmp/in, http: {url: "{{inputs.parameters.url}}"}}]
      container: {image: busybox, command: [grep, hello, /tmp/in]}
      outputs:
        artifacts: [{name: out, path: /tmp/in, http: {url: "{{inputs.parameters.url}}"}}]
    - name: call
      inputs: {parameters: [{name: url}]}
      http: {url: "{{inputs.parameters.url}}"}
