// Package membership is the stored format of a set's membership: kubectl's ApplySet (KEP-3659), and a few annotations
// more.
package membership

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
)

// Tool is the name of the field manager, and of the tooling in a set's parent.
const Tool = "solo-kube-clients"

// The labels of a member and of a parent.
const (
	PartOfLabel = "applyset.kubernetes.io/part-of"
	IDLabel     = "applyset.kubernetes.io/id"
)

const (
	toolingAnnotation    = "applyset.kubernetes.io/tooling"
	kindsAnnotation      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesAnnotation = "applyset.kubernetes.io/additional-namespaces"
	jobsAnnotation       = "microoperators.io/started-jobs"
	failedJobsAnnotation = "microoperators.io/failed-jobs"
	sourcesAnnotation    = "microoperators.io/sources"
	awaitedAnnotation    = "microoperators.io/prune-after"
)

// Set is a set's parent, a Secret or a ConfigMap. The zero Set is none: its objects are applied, and never pruned.
type Set struct{ apply.Key }

// Parse reads --applyset as kubectl does: NAME is a Secret's.
func Parse(text, namespace string) (Set, error) {
	resource, name, qualified := strings.Cut(text, "/")
	if !qualified {
		resource, name = "secret", text
	}
	kinds := map[string]string{"secret": "Secret", "configmap": "ConfigMap", "cm": "ConfigMap"}
	kind := kinds[strings.TrimSuffix(strings.ToLower(resource), "s")]
	// The leases and the status add a suffix to it.
	if kind == "" || len(name) > 240 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Set{}, fmt.Errorf(
			"--applyset takes NAME, secrets/NAME or configmaps/NAME, with a name in lower case; not %q", text)
	}
	return Set{apply.Key{GroupKind: schema.GroupKind{Kind: kind}, Namespace: namespace, Name: name}}, nil
}

// Exists is false for the zero Set.
func (s Set) Exists() bool { return s != Set{} }

// ID returns the value of the members' PartOfLabel, which is "" for no set.
func (s Set) ID() string {
	if !s.Exists() {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{s.Name, s.Namespace, s.Kind, s.Group}, ".")))
	return "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
}

// Record is what a parent holds.
type Record struct {
	// Kinds and Namespaces bound where members may be. The parent's own namespace is always among them.
	Kinds, Namespaces sets.Set[string]
	// Jobs holds each Job that has been started and deletes itself, as JobEntry gives it.
	Jobs sets.Set[string]
	// FailedJobs holds those of them that were seen to fail.
	FailedJobs sets.Set[string]
	// Sources holds the names of the ConfigMaps that a selector found manifests in.
	Sources sets.Set[string]
	// Awaited holds the objects that must be ready before anything is pruned.
	Awaited sets.Set[string]
}

// JobEntry stands for one version of a prepared Job.
func JobEntry(job client.Object) string {
	return job.GetNamespace() + "/" + job.GetName() + "=" + job.GetAnnotations()[apply.DigestAnnotation]
}

// NewRecord returns the record of a set with no members.
func (s Set) NewRecord() Record {
	return Record{
		Kinds: sets.New[string](), Namespaces: sets.New(s.Namespace), Jobs: sets.New[string](),
		FailedJobs: sets.New[string](), Sources: sets.New[string](), Awaited: sets.New[string](),
	}
}

// Add widens the record to hold an object.
func (r Record) Add(key apply.Key) {
	r.Kinds.Insert(key.GroupKind.String())
	if key.Namespace != "" {
		r.Namespaces.Insert(key.Namespace)
	}
}

// KeepOtherJobs copies in another record's entries for the Jobs of which this one has no version.
func (r Record) KeepOtherJobs(other Record) {
	names := sets.New[string]()
	for entry := range r.Jobs {
		name, _, _ := strings.Cut(entry, "=")
		names.Insert(name)
	}
	for entry := range other.Jobs {
		if name, _, _ := strings.Cut(entry, "="); names.Has(name) {
			continue
		}
		r.Jobs.Insert(entry)
		if other.FailedJobs.Has(entry) {
			r.FailedJobs.Insert(entry)
		}
	}
}

// Union returns a record that holds both.
func (r Record) Union(other Record) Record {
	return Record{
		Kinds: r.Kinds.Union(other.Kinds), Namespaces: r.Namespaces.Union(other.Namespaces),
		Jobs: r.Jobs.Union(other.Jobs), FailedJobs: r.FailedJobs.Union(other.FailedJobs),
		Sources: r.Sources.Union(other.Sources), Awaited: r.Awaited.Union(other.Awaited),
	}
}

// Equal reports whether two records would be stored alike.
func (r Record) Equal(other Record) bool {
	return maps.Equal(r.Kinds, other.Kinds) && maps.Equal(r.Namespaces, other.Namespaces) &&
		maps.Equal(r.Jobs, other.Jobs) && maps.Equal(r.FailedJobs, other.FailedJobs) &&
		maps.Equal(r.Sources, other.Sources) && maps.Equal(r.Awaited, other.Awaited)
}

// Read returns a parent's record. It refuses an object that is not this tool's parent of this set.
func (s Set) Read(parent client.Object) (Record, error) {
	annotations := parent.GetAnnotations()
	switch tool, _, _ := strings.Cut(annotations[toolingAnnotation], "/"); {
	case tool == "":
		return Record{}, fmt.Errorf("%s exists, and is not a set's parent; give --applyset another name", s)
	case tool != Tool:
		return Record{}, fmt.Errorf("%s is the parent of a set that %s manages; give --applyset another name, "+
			"or hand it over by setting its annotation %s to %s/v1", s, tool, toolingAnnotation, Tool)
	case parent.GetLabels()[IDLabel] != s.ID() && !LostLabel(parent):
		return Record{}, fmt.Errorf("%s is a copy of another set's parent: its label %s is not %s", s, IDLabel, s.ID())
	}
	list := func(annotation string) sets.Set[string] {
		return sets.New(strings.FieldsFunc(annotations[annotation], func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return Record{
		Kinds: list(kindsAnnotation), Namespaces: list(namespacesAnnotation).Insert(s.Namespace),
		Jobs: list(jobsAnnotation), FailedJobs: list(failedJobsAnnotation),
		Sources: list(sourcesAnnotation), Awaited: list(awaitedAnnotation),
	}, nil
}

// LostLabel reports whether this tool applied a parent that now has no IDLabel.
func LostLabel(parent client.Object) bool {
	return parent.GetLabels()[IDLabel] == "" && apply.Manager{Name: Tool}.Applied(parent)
}

// Parent returns the manifest of the parent that holds a record.
func (s Set) Parent(r Record) *unstructured.Unstructured {
	parent := &unstructured.Unstructured{}
	parent.SetGroupVersionKind(s.WithVersion("v1"))
	parent.SetNamespace(s.Namespace)
	parent.SetName(s.Name)
	parent.SetLabels(map[string]string{IDLabel: s.ID()})
	join := func(items sets.Set[string]) string { return strings.Join(sets.List(items), ",") }
	annotations := map[string]string{
		toolingAnnotation:    Tool + "/v1",
		kindsAnnotation:      join(r.Kinds),
		namespacesAnnotation: join(r.Namespaces.Clone().Delete(s.Namespace)),
	}
	for annotation, items := range map[string]sets.Set[string]{
		jobsAnnotation: r.Jobs, failedJobsAnnotation: r.FailedJobs,
		sourcesAnnotation: r.Sources, awaitedAnnotation: r.Awaited,
	} {
		if len(items) > 0 {
			annotations[annotation] = join(items)
		}
	}
	parent.SetAnnotations(annotations)
	return parent
}
