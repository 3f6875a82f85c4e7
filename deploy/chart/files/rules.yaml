# What each role may do in the super cluster, and in vcm's own namespace. The gateway has no account.
manager:
  ClusterRole:
    - { apiGroups: [''], resources: [namespaces, services], verbs: [get, list, watch, create, patch] }
    - { apiGroups: [''], resources: [namespaces], verbs: [delete] }
    - { apiGroups: [''], resources: [secrets], verbs: [create, patch] }
    - { apiGroups: [''], resources: [pods], verbs: [list, watch, delete, deletecollection] }
    - { apiGroups: [''], resources: [pods/log], verbs: [get] }
    - { apiGroups: [''], resources: [persistentvolumeclaims], verbs: [get, list, delete] }
    - { apiGroups: [''], resources: [events], verbs: [list] }
    - { apiGroups: [''], resources: [persistentvolumes], verbs: [list, watch, patch] }
    - { apiGroups: [apps], resources: [statefulsets], verbs: [list, watch, create, patch, delete] }
    - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, delete] }
    - { apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch, create, patch] }
    - { apiGroups: [networking.k8s.io], resources: [servicecidrs], verbs: [get] }
    - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch, create, patch] }
    - { apiGroups: [vcm.io], resources: [virtualclusters, clusterversions], verbs: [list, watch, patch] }
    - { apiGroups: [vcm.io], resources: [virtualclusters/status, clusterversions/status], verbs: [patch] }
    - apiGroups: [apiextensions.k8s.io]
      resources: [customresourcedefinitions]
      resourceNames: [virtualclusters.vcm.io, clusterversions.vcm.io]
      verbs: [create, patch]
  Role:
    - &leases { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
    - { apiGroups: [''], resources: [configmaps], verbs: [get, list, create, update, patch, delete] }
syncer:
  ClusterRole:
    - apiGroups: ['']
      resources: [namespaces, pods, services, configmaps, secrets, persistentvolumeclaims]
      verbs: &copy [get, list, watch, create, update, patch, delete]
    - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: *copy }
    - { apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: *copy }
    - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *copy }
    - { apiGroups: [''], resources: [pods/status, pods/resize, pods/ephemeralcontainers], verbs: [patch] }
    - { apiGroups: [''], resources: [pods/log, pods/exec, pods/attach, pods/portforward], verbs: [get, create] }
    - { apiGroups: [''], resources: [serviceaccounts], verbs: [create] }
    - { apiGroups: [''], resources: [persistentvolumes], verbs: [patch] }
    - { apiGroups: [''], resources: [endpoints], verbs: [get, delete] }
    - { apiGroups: [''], resources: [nodes, persistentvolumes, limitranges, events], verbs: &read [get, list, watch] }
    - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: *read }
    - { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: *read }
    - { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: *read }
    - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: *read }
    - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: *read }
    # For kubectl top and autoscalers.
    - { apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list] }
  Role:
    - *leases
