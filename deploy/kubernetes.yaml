# Needs Kubernetes 1.30 or later. Set the image and the store, and make the Secret from the files token and
# store-password. tr drops the line ending, which would otherwise become part of the password.
#   tr -d '\r\n' <store-password | kubectl create secret generic idwell --from-file=token --from-file=store-password=/dev/stdin
apiVersion: apps/v1
kind: Deployment
metadata:
  name: idwell
spec:
  replicas: 3
  selector:
    matchLabels: {app: idwell}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app: idwell}
    spec:
      automountServiceAccountToken: false
      # Its variables would begin with IDWELL_, like the server's own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: idwell}
      containers:
        - name: idwell
          image: registry.example.com/idwell:0.1.0
          env:
            - {name: IDWELL_HTTP, value: "0.0.0.0:7480"}
            - {name: IDWELL_RESP, value: "0.0.0.0:6379"}
            - {name: IDWELL_TOKEN_FILE, value: /etc/idwell/token}
            # Give idwell a schema of its own, since migration tools such as Alembic drop unknown tables from public:
            #   CREATE SCHEMA idwell AUTHORIZATION idwell
            # Another schema is another store. If your pools exist, use the schema that they are in.
            - {name: IDWELL_STORE, value: "postgres://idwell@db.example.com/ids?schema=idwell&sslmode=verify-full"}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: idwell, key: store-password}
          ports:
            - {name: http, containerPort: 7480}
            - {name: resp, containerPort: 6379}
          # A new pod takes no traffic until it has reached the store, so a rollout with a wrong URL or password stalls.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 300
          # Never /readyz: a restart in a store's outage throws away the reservations that carry the pod through.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz: an outage would fail it on every pod at once, and take away UUIDs, which need no store.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle:
            # The server stops listening at SIGTERM, so traffic must have moved away by then.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: token, mountPath: /etc/idwell, readOnly: true}
      volumes:
        - name: token
          secret:
            secretName: idwell
            items: [{key: token, path: token}]
---
apiVersion: v1
kind: Service
metadata:
  name: idwell
spec:
  selector: {app: idwell}
  ports:
    - {name: http, port: 7480, targetPort: http}
    - {name: resp, port: 6379, targetPort: resp}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: idwell
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: idwell}
