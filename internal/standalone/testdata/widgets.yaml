apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.test.rackwake.dev
spec:
  group: test.rackwake.dev
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Size, type: integer, jsonPath: .spec.size}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size:
                  type: integer
                  description: How many slots the widget takes.
                  x-kubernetes-validations:
                    - {rule: self > 0, message: size must be positive}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
