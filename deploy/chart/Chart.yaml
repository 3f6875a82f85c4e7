apiVersion: v2
name: vcm
description: A real Kubernetes cluster for every team, on one shared cluster
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.32.0-0'
