# Keeps room for 2,000 more players, in 2 to 50 servers of 1,000.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: throng
spec:
  fleetName: throng
  policy:
    type: Counter
    counter:
      key: players
      bufferSize: 2000
      minCapacity: 2000
      maxCapacity: 50000
