apiVersion: v2
name: rackwake
description: Takes servers from power-on to a running platform
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
