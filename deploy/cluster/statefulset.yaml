# Two servers of one world. THIS HAS NEVER BEEN RUN. See docs/cluster.md.
#
# It needs an image of a game that links throng::cluster, a NATS with JetStream behind the service
# "nats", and a secret "world" with keys.txt, admin-token and nats.creds.
apiVersion: v1
kind: ConfigMap
metadata:
  name: world
data:
  world.toml: |
    [cluster]
    nats = "nats://nats:4222"
    credentials_file = "/etc/throng/secrets/nats.creds"
    homes = ["world-0", "world-1"]

    [zones.world-0]
    x = [-inf, 0]

    [zones.world-1]
    x = [0, inf]

    [server]
    listen = "0.0.0.0:7777"
    threads = 2

    [store]
    file = "/var/lib/throng/world.db"

    [tickets]
    keys_file = "/etc/throng/secrets/keys.txt"
    server_id = "world"

    [admin]
    listen = "0.0.0.0:9100"
    token_file = "/etc/throng/secrets/admin-token"

    [log]
    format = "json"
---
apiVersion: v1
kind: Service
metadata:
  name: world
spec:
  clusterIP: None
  selector:
    app: world
  ports:
    - name: admin
      port: 9100
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: world
spec:
  serviceName: world
  # One for each zone.
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: world
  template:
    metadata:
      labels:
        app: world
    spec:
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        fsGroup: 65532
      containers:
        - name: game
          image: registry.example.com/game:0.1.0
          env:
            - name: THRONG_CONFIG
              value: /etc/throng/config/world.toml
            # A pod keeps its name and its volume, as a server must.
            - name: THRONG_CLUSTER_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            # Players are redirected here, so they must be able to reach the node at this address.
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            - name: THRONG_CLUSTER_ADDRESS
              value: $(NODE_IP):7777
          ports:
            # So each node has at most one of them.
            - name: game
              containerPort: 7777
              hostPort: 7777
              protocol: UDP
            - name: admin
              containerPort: 9100
          startupProbe:
            httpGet:
              path: /healthz
              port: admin
            failureThreshold: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: admin
          resources:
            requests:
              cpu: "2"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/throng/config
            - name: secrets
              mountPath: /etc/throng/secrets
              readOnly: true
            - name: store
              mountPath: /var/lib/throng
      volumes:
        - name: config
          configMap:
            name: world
        - name: secrets
          secret:
            secretName: world
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
