# Each step checks what a pod's containers must be to each other, and fails otherwise.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: network-}
spec:
  entrypoint: main
  templates:
    - name: main
      dag:
        tasks:
          - {name: server, template: server}
          - {name: client, template: client, depends: server, arguments: {parameters: [{name: ip, value: "{{tasks.server.ip}}"}]}}
          - {name: http, template: http, depends: server, arguments: {parameters: [{name: ip, value: "{{tasks.server.ip}}"}]}}
          - {name: set, template: set}

    # It listens late, so its clients fail unless the probe holds them back.
    - name: server
      daemon: true
      container:
        image: busybox
        command: [sh, -c, "until test -e /tmp/index.html; do sleep 0.1; done; exec httpd -f -p 8080 -h /tmp"]
        lifecycle: {postStart: {exec: {command: [sh, -c, "echo served >/tmp/index.html"]}}}
        readinessProbe: {httpGet: {port: 8080}}

    - name: client
      inputs:
        parameters: [{name: ip}]
        artifacts: [{name: page, path: /page, http: {url: "http://{{inputs.parameters.ip}}:8080/"}}]
      podSpecPatch: '{"hostAliases": [{"ip": "{{inputs.parameters.ip}}", "hostnames": [server.test]}]}'
      initContainers:
        - name: proxy
          image: busybox
          restartPolicy: Always
          command: [sh, -c, "echo native >/tmp/index.html; exec httpd -f -p 8081 -h /tmp"]
          startupProbe: {tcpSocket: {port: 8081}}
      sidecars:
        - {name: side, image: busybox, command: [sh, -c, "hostname >/tmp/index.html; exec httpd -f -p 8082 -h /tmp"]}
      script:
        image: busybox
        env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
        command: [sh, -eux]
        source: |
          test "$(echo $(cat /page; wget -qO- server.test:8080 127.0.0.1:8081 $IP:8081))" = "served served native native"
          until wget -qO /tmp/name 127.0.0.1:8082; do sleep 0.1; done
          test "$(cat /tmp/name)" = "{{pod.name}}"

    - name: http
      inputs:
        parameters: [{name: ip}]
      http:
        url: http://{{inputs.parameters.ip}}:8080/
        successCondition: response.body contains "served"

    - name: set
      volumes: [{name: shared, emptyDir: {}}]
      containerSet:
        volumeMounts: [{name: shared, mountPath: /shared}]
        containers:
          - {name: first, image: busybox, command: [touch, /shared/file, /dev/shm/file]}
          - {name: main, image: busybox, dependencies: [first], command: [cat, /shared/file, /dev/shm/file]}
