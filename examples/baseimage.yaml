# CoreOS as the discovery system, in place of the built-in image. Put in your ISO and its digest.
apiVersion: rackwake.dev/v1alpha1
kind: BaseImage
metadata: {name: rhcos-4.18}
spec:
  architecture: x86_64
  version: "4.18"
  iso:
    url: https://files.example.com/rhcos-live.iso
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
