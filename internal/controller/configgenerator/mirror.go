package configgenerator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/generate"
	"github.com/rackwake/rackwake/internal/gitrepo"
	"github.com/rackwake/rackwake/internal/kube"
)

const (
	listTimeout    = 30 * time.Second
	mirrorTimeout  = 5 * time.Minute
	badBranchPause = 5 * time.Minute
	// echoTime outlasts the pass that the writing of a failure brings. If its text varies, that pass would bring the next.
	echoTime = 2 * time.Second
)

// mirror makes the ConfigVersions match the repository, and reports whether the wanted version is among them.
func (r *reconciler) mirror(ctx context.Context, g *generator, w *work) (bool, *state) {
	last, key := &r.memoryOf(g).unmirrored, w.key+w.gitSecret.ResourceVersion
	if last.key == key && time.Now().Before(last.until) {
		return false, &last.state
	}
	failed := func(err error) (bool, *state) {
		*last = failure{key: key, state: *at(ospv1.StateError, ospv1.ReasonGitSyncError, "%v", err), until: time.Now().Add(echoTime)}
		return false, &last.state
	}
	// Versions are listed first, so that one which another generator adds meanwhile is not taken for gone.
	stored := &metav1.PartialObjectMetadataList{}
	stored.SetGroupVersionKind(ospv1.GroupVersion.WithKind("OpenStackConfigVersionList"))
	if err := r.live.List(ctx, stored, client.InNamespace(g.Namespace)); err != nil {
		return false, trouble(ospv1.ReasonGitSyncError, err)
	}
	listing, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	refs, err := w.repository.List(listing)
	if err != nil {
		return failed(err)
	}
	if err := r.pinHostKey(ctx, w); err != nil {
		return false, trouble(ospv1.ReasonGitSyncError, fmt.Errorf("cannot keep the host key in the Secret %s: %w", w.gitSecret.Name, err))
	}
	m := &mirroring{reconciler: r, g: g, work: w, refs: refs, foreign: map[string]foreignBranch{}}
	stale, err := m.sort(ctx, stored.Items)
	if err != nil {
		return false, trouble(ospv1.ReasonGitSyncError, err)
	}
	if len(stale) > 0 {
		err = m.refresh(ctx, stale)
	}
	if r.memoryOf(g).foreign = m.foreign; err != nil {
		return failed(err)
	}
	if _, is := m.foreign[w.hash]; is {
		return failed(fmt.Errorf("the branch %s of %s is not a generated version; delete it", w.hash, w.repository))
	}
	for _, branch := range slices.Sorted(maps.Keys(m.foreign)) {
		if failure := m.foreign[branch].failure; failure != nil {
			w.warnings = append(w.warnings, failure.Error())
			break
		}
	}
	return refs.Branches[w.hash] != "", nil
}

// pinHostKey keeps a key that was trusted on first use where users can see and change it.
func (r *reconciler) pinHostKey(ctx context.Context, w *work) error {
	line := w.repository.FirstHostKey()
	if line == "" {
		return nil
	}
	pinned := w.gitSecret.DeepCopy()
	pinned.Data[gitrepo.KnownHostsKey], w.request.Remote.KnownHosts = []byte(line), line
	return r.live.Patch(ctx, pinned, kube.LockedPatch(w.gitSecret))
}

type mirroring struct {
	*reconciler
	g       *generator
	work    *work
	refs    gitrepo.Refs
	foreign map[string]foreignBranch
}

type foreignBranch struct {
	commit string
	// failure is set if it could not be mirrored against tag. That is tried again at retry.
	failure error
	tag     string
	retry   time.Time
}

// stands reports whether what was found of a branch still holds. Only a failure depends on the tag.
func (m *mirroring) stands(branch string, known foreignBranch) bool {
	return known.commit == m.refs.Branches[branch] &&
		(known.failure == nil || branch != m.work.hash && known.tag == m.refs.Tags[generate.DeployedTag] && time.Now().Before(known.retry))
}

// marks say what a version was made from.
func (m *mirroring) marks(branch string) map[string]string {
	return map[string]string{
		ospv1.RepositoryAnnotation: m.work.repository.ID(), ospv1.CommitAnnotation: m.refs.Branches[branch], ospv1.DiffBaseAnnotation: m.refs.Tags[generate.DeployedTag],
	}
}

// sort deletes the versions whose branch is gone, and returns the branches that must be read.
func (m *mirroring) sort(ctx context.Context, stored []metav1.PartialObjectMetadata) (stale []string, err error) {
	settled := map[string]bool{}
	for _, version := range stored {
		marks, wanted := version.Annotations, m.marks(version.Name)
		switch from := marks[ospv1.RepositoryAnnotation]; {
		case from != wanted[ospv1.RepositoryAnnotation]:
			// Two generators with equal inputs and two repositories must not take it from each other.
			settled[version.Name] = from != "" && version.Labels[ospv1.OwnerNameLabel] != fit(m.g.Name, validation.DNS1123LabelMaxLength)
		case wanted[ospv1.CommitAnnotation] == "":
			gone := &ospv1.OpenStackConfigVersion{ObjectMeta: metav1.ObjectMeta{Namespace: version.Namespace, Name: version.Name}}
			err = errors.Join(err, client.IgnoreNotFound(m.live.Delete(ctx, gone)))
		default:
			settled[version.Name] = marks[ospv1.CommitAnnotation] == wanted[ospv1.CommitAnnotation] && marks[ospv1.DiffBaseAnnotation] == wanted[ospv1.DiffBaseAnnotation]
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(m.refs.Branches)) {
		switch known := m.memoryOf(m.g).foreign[branch]; {
		case settled[branch] || branch == "master" || branch == "main" || len(validation.IsDNS1123Subdomain(branch)) > 0:
		case m.stands(branch, known):
			m.foreign[branch] = known
		default:
			stale = append(stale, branch)
		}
	}
	return stale, err
}

func (m *mirroring) refresh(ctx context.Context, branches []string) error {
	ctx, cancel := context.WithTimeout(ctx, mirrorTimeout)
	defer cancel()
	dir, err := m.temporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var ids []string
	for _, branch := range branches {
		ids = append(ids, m.refs.Branches[branch])
	}
	tag := m.refs.Tags[generate.DeployedTag]
	if tag != "" {
		ids = append(ids, tag)
	}
	store, err := m.work.repository.Fetch(ctx, dir, ids)
	if err != nil {
		return err
	}
	var deployed *gitrepo.Commit
	if tag != "" {
		if deployed, err = store.Commit(tag); err != nil {
			return fmt.Errorf("the tag %s: %w", generate.DeployedTag, err)
		}
	}
	for _, branch := range branches {
		content, diff, failure := m.read(ctx, store, branch, deployed)
		retry := time.Now().Add(badBranchPause)
		if failure == nil && content != nil {
			// The API server's trouble passes, unless it refuses the object itself.
			failure = m.keep(ctx, branch, content, diff)
			if !apierrors.IsInvalid(failure) && !apierrors.IsForbidden(failure) && !apierrors.IsRequestEntityTooLargeError(failure) {
				retry = time.Time{}
			}
		}
		// A bad branch holds up no other, and no run but its own.
		switch {
		case failure != nil && branch == m.work.hash:
			err = fmt.Errorf("cannot mirror the branch %s: %w", branch, failure)
		case failure != nil:
			m.foreign[branch] = foreignBranch{m.refs.Branches[branch], fmt.Errorf("the branch %s is not mirrored: %w", branch, failure), tag, retry}
		case content == nil:
			m.foreign[branch] = foreignBranch{commit: m.refs.Branches[branch]}
		}
	}
	return err
}

// read returns no content for a branch that no generator made.
func (m *mirroring) read(ctx context.Context, store *gitrepo.Store, branch string, deployed *gitrepo.Commit) (content *generate.Version, diff string, err error) {
	commit, err := store.Commit(m.refs.Branches[branch])
	if err != nil {
		return nil, "", err
	}
	if content, err = generate.ReadVersion(branch, commit); content != nil && err == nil && deployed != nil {
		diff, err = generate.Diff(ctx, deployed, commit, m.work.request.Secrets(), generate.MaxDiffBytes)
	}
	return content, diff, err
}

func (m *mirroring) keep(ctx context.Context, branch string, content *generate.Version, diff string) error {
	found := &ospv1.OpenStackConfigVersion{ObjectMeta: metav1.ObjectMeta{Namespace: m.g.Namespace, Name: branch}}
	if err := m.live.Get(ctx, client.ObjectKeyFromObject(found), found); client.IgnoreNotFound(err) != nil {
		return err
	}
	next := found.DeepCopy()
	// The director operator kept these two in the object alone.
	next.Spec = ospv1.ConfigVersionSpec{
		Hash: branch, Diff: diff, ConfigGeneratorName: cmp.Or(content.Generator, found.Spec.ConfigGeneratorName), CtlplaneExports: cmp.Or(content.Exports, found.Spec.CtlplaneExports),
	}
	for key, value := range m.marks(branch) {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	metav1.SetMetaDataLabel(&next.ObjectMeta, ospv1.OwnerNameLabel, fit(m.g.Name, validation.DNS1123LabelMaxLength))
	if found.ResourceVersion == "" {
		// Another generator of the same repository may have been quicker.
		return client.IgnoreAlreadyExists(m.live.Create(ctx, next))
	}
	return m.live.Patch(ctx, next, client.MergeFrom(found))
}
