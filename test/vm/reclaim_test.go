//go:build vm

package vm_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/image"
	"github.com/rackwake/rackwake/internal/lab/cluster"
	"github.com/rackwake/rackwake/test/rig"
)

const agentImage, sandboxImage = "example.test/rackwake-agent:1", "example.test/sleep:1"

// sleeper is a program that sleeps for ever, which is all that a pod's sandbox must do.
func (l *lab) sleeper() []byte {
	const base, headers = 0x400000, 64 + 56
	code := []byte{0xb8, 34, 0, 0, 0, 0x0f, 0x05, 0xeb, 0xf7} // mov eax, SYS_pause; syscall; jmp back
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: 1, Entry: base + headers, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	size := uint64(headers + len(code))
	var program bytes.Buffer
	check(l.t, binary.Write(&program, binary.LittleEndian, header))
	check(l.t, binary.Write(&program, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: 4096}))
	return append(program.Bytes(), code...)
}

// containerImages returns a profile's field for user data that imports the images, since there is no registry to pull from.
func (l *lab) containerImages() string {
	l.t.Helper()
	agent, sandbox := filepath.Join(l.Dir, "agent.tar"), filepath.Join(l.Dir, "sandbox.tar")
	check(l.t, l.Command(l.ctx, "image", "container", "-o", agent, "--tag", agentImage).Run())
	check(l.t, os.WriteFile(sandbox, must(image.Container("sleep", l.sleeper(), "amd64", sandboxImage))(l.t), 0o600))
	script := fmt.Sprintf(`#!/bin/sh
printf '[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "%s"\n' | sed -i '1r /dev/stdin' /etc/containerd/config.toml
systemctl restart containerd
for url in %s %s; do curl -s $url | ctr -n k8s.io images import -; done
`, sandboxImage, must(rig.ServeFile(l.ctx, agent))(l.t), must(rig.ServeFile(l.ctx, sandbox))(l.t))
	l.add(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: images}, stringData: {userData: %q}}", script))
	return "userDataSecretRef: {name: images}"
}

func (l *lab) reclaim(target *cluster.Cluster) {
	l.t.Helper()
	l.edit("spec: {clusterDeploymentName: null}")
	l.reaches(v1beta1.StateReclaimingRebooting)
	agent := l.await("back", func(a *v1beta1.Agent) bool {
		state := a.Status.DebugInfo.State
		return state == v1beta1.StateUnbindingPendingUserAction || state == v1beta1.StateKnownUnbound && a.Status.DeprovisionInfo == nil
	})
	_, err := target.Client().CoreV1().Nodes().Get(l.ctx, nodeName, metav1.GetOptions{})
	if agent.Status.DebugInfo.State != v1beta1.StateKnownUnbound || !apierrors.IsNotFound(err) {
		l.t.Errorf("the host has %+v, and its Node gives %v", agent.Status.DebugInfo, err)
	}
}
