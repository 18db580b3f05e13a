# As in elastic/cloud-on-k8s#5512: `resources` stands beside `containers`, and sizes nothing.
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata:
  name: filebeat
  namespace: management
spec:
  type: filebeat
  version: 8.15.0
  daemonSet:
    podTemplate:
      spec:
        containers:
          - name: filebeat
            volumeMounts:
              - {name: logs, mountPath: /var/log/containers}
        resources:
          requests: {cpu: 100m, memory: 200Mi}
          limits: {memory: 1Gi}
        volumes:
          - name: logs
            hostPath: {path: /var/log/containers}
