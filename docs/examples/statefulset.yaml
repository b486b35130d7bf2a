apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders-v2
spec:
  serviceName: orders-v2
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: orders-v2
  template:
    metadata:
      labels:
        app: orders-v2
    spec:
      # On SIGTERM a worker takes up to 10 s to commit, and then leaves the group.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
      containers:
        - name: migrate
          image: migrate-orders-v2 # the image of migrate, with the plans copied to /plans
          args:
            - run
            - /plans/orders-v2.yaml
            - --worker=$(POD_NAME)
            - --listen=:9090
            - --log-format=json
            - --config=/secrets/client.properties
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 9090
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            initialDelaySeconds: 15
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
          resources:
            requests:
              cpu: "1"
              memory: 384Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: connection
              mountPath: /secrets
              readOnly: true
      volumes:
        - name: connection
          secret:
            secretName: kafka-client-properties
