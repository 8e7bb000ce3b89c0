apiVersion: v1
kind: Service
metadata:
  name: browser-agent-nats
spec:
  clusterIP: None
  publishNotReadyAddresses: true # the servers must find each other to become ready
  selector: {app.kubernetes.io/name: browser-agent-nats}
  ports:
    - {name: client, port: 4222}
    - {name: cluster, port: 6222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: browser-agent-nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: browser-agent-nats}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: browser-agent-nats
spec:
  serviceName: browser-agent-nats
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: browser-agent-nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: browser-agent-nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: browser-agent-nats}
      containers:
        - name: nats
          image: nats:2.15.4-alpine
          args: [--config, /config/nats.conf]
          env:
            - name: SERVER_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: browser-agent, key: NATS_PASSWORD}}
            - {name: QUOTED_PASSWORD, value: '"$(NATS_PASSWORD)"'}
            - {name: ROUTE_0, value: "nats://route:$(NATS_PASSWORD)@browser-agent-nats-0.browser-agent-nats:6222"}
            - {name: ROUTE_1, value: "nats://route:$(NATS_PASSWORD)@browser-agent-nats-1.browser-agent-nats:6222"}
            - {name: ROUTE_2, value: "nats://route:$(NATS_PASSWORD)@browser-agent-nats-2.browser-agent-nats:6222"}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          # An upgrade moves on only when a server has caught up.
          startupProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: 8222}
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config}
      volumes:
        - {name: config, configMap: {name: browser-agent-nats}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
