# docs/operations.md says how to make the image and the secret.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: throng
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        # The first ping follows the first tick, so this must cover building the world.
        initialDelaySeconds: 30
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 1000
      template:
        metadata:
          labels:
            app: throng
        spec:
          # The drain, and 30 seconds to tell the clients and finish a recording.
          terminationGracePeriodSeconds: 330
          enableServiceLinks: false
          containers:
            - name: game
              image: registry.example.com/throng:0.1.0
              args: [serve, --players, "1000"]
              env:
                # The pod has the name of its GameServer, which an allocation returns.
                - name: THRONG_TICKETS_SERVER_ID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: THRONG_TICKETS_KEYS_FILE
                  value: /etc/throng/keys.txt
                - name: THRONG_ADMIN_LISTEN
                  value: 0.0.0.0:9100
                - name: THRONG_ADMIN_TOKEN_FILE
                  value: /etc/throng/admin-token
                - name: THRONG_LOG_FORMAT
                  value: json
                - name: THRONG_SHUTDOWN_DRAIN_SECONDS
                  value: "300"
                # As many as the cores that are requested below.
                - name: THRONG_SERVER_THREADS
                  value: "2"
              ports:
                - name: admin
                  containerPort: 9100
              resources:
                requests:
                  cpu: "2"
                  memory: 512Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: secrets
                  mountPath: /etc/throng
                  readOnly: true
          volumes:
            - name: secrets
              secret:
                secretName: throng
