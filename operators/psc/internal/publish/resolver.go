package publish

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/microoperators/microoperators/common/reconcile"
	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
	"github.com/microoperators/microoperators/operators/psc/internal/site"
)

// ReasonClusterNameNeeded means that an attachment names a cluster, and psc has no name to compare that with.
const ReasonClusterNameNeeded = "ClusterNameNeeded"

// AttachmentResolver decides which attachment belongs to an object. Users can write the object's status, so the status
// only chooses among the attachments that owner.Claim allows, or stops a change.
type AttachmentResolver struct {
	cluster owner.Cluster
	key     types.NamespacedName
	// collection is the attachments of the cluster's project and region.
	collection model.Ref
	// derived is the name that is computed from the object's key and UID.
	derived string
	// reported is the name in the status, if that is in this project and region.
	reported string
	// claimed is true if the status says that this cluster has owned the reported attachment.
	claimed bool
	// elsewhere is the attachment in the status, if it is outside this project and region.
	elsewhere model.Ref
	// inherited is true if the status was written by ingress-gce, and psc has not claimed the attachment since.
	inherited bool
	// takenOver is true if the status says that another cluster has taken the attachment over.
	takenOver bool
	// takeOver is the value of TakeOverAnnotation.
	takeOver string
}

// NewAttachmentResolver returns the resolver for an object.
func NewAttachmentResolver(
	object *networkingv1.ServiceAttachment, cluster owner.Cluster, here site.Site,
) AttachmentResolver {
	key := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	within := here.In(model.Attachments)
	r := AttachmentResolver{
		cluster:    cluster,
		key:        key,
		collection: within,
		derived:    cluster.AttachmentName(key, object.UID),
		claimed:    object.Status.ClusterHash == cluster.Hash(),
		inherited:  object.Status.ServiceAttachmentURL != "" && object.Status.ClusterHash == "",
		takenOver:  object.Status.TakenOver,
		takeOver:   object.Annotations[TakeOverAnnotation],
	}
	ref, err := model.ParseRef(object.Status.ServiceAttachmentURL, within)
	if err == nil && ref.Matches(within.Named(ref.Name)) {
		r.reported = ref.Name
	} else if r.claimed {
		r.elsewhere = ref
	}
	return r
}

// Ref returns the reference to an attachment in the cluster's project and region.
func (r AttachmentResolver) Ref(name string) model.Ref { return r.collection.Named(name) }

// Refs returns the attachments on which the object may have started an operation.
func (r AttachmentResolver) Refs() []model.Ref {
	var refs []model.Ref
	for _, name := range r.Names() {
		refs = append(refs, r.Ref(name))
	}
	return append(refs, r.TrialRef())
}

// TrialRef returns the attachment with which the object tests a change of domainNames.
func (r AttachmentResolver) TrialRef() model.Ref { return r.Ref(r.cluster.TrialAttachmentName(r.key)) }

// TrialMark returns the mark of the trial attachment.
func (r AttachmentResolver) TrialMark() owner.Mark { return r.NewMark(r.TrialRef().Name).ForTrial() }

// NewMark returns the mark of an attachment that is created under that name.
func (r AttachmentResolver) NewMark(name string) owner.Mark {
	return r.cluster.AttachmentMark(r.key, name)
}

// CheckLocation fails if psc's project or region has changed, so that the object's attachment would seem to have gone.
func (r AttachmentResolver) CheckLocation() error {
	if r.elsewhere == (model.Ref{}) {
		return nil
	}
	return owner.ElsewhereError(r.elsewhere)
}

// HasReported reports whether the status gives any attachment as this cluster's.
func (r AttachmentResolver) HasReported() bool { return r.claimed && r.reported != "" }

// Names returns the names under which the object may have created or changed an attachment.
func (r AttachmentResolver) Names() []string {
	if r.reported == "" || r.reported == r.derived {
		return []string{r.derived}
	}
	return []string{r.derived, r.reported}
}

// Claim returns what the object may do with an attachment.
func (r AttachmentResolver) Claim(a model.Attachment) owner.Claim {
	return r.cluster.ClaimOn(r.key, a.Name, a.Description)
}

// IsCandidate reports whether Choose needs to see an attachment.
func (r AttachmentResolver) IsCandidate(name string, a model.Attachment) bool {
	return name == r.derived || name == r.reported || r.Claim(a) != owner.Foreign
}

// NewName returns the name for a new attachment. One that has gone keeps its name, so that its URL works again.
func (r AttachmentResolver) NewName(existing map[string]model.Attachment) string {
	_, taken := existing[r.reported]
	if !taken && r.claimed && r.cluster.CouldBeAttachmentName(r.reported, r.key) {
		return r.reported
	}
	return r.derived
}

// IsReported reports whether the status gives that name as this cluster's attachment.
func (r AttachmentResolver) IsReported(name string) bool { return r.claimed && name == r.reported }

// IsDerived reports whether the name was derived for this very object.
func (r AttachmentResolver) IsDerived(name string) bool { return name == r.derived }

// Choose returns the attachment that the object has or may adopt, or nil if it should create one.
// target is zero if it is not known yet.
// Nothing is adopted from another cluster until it is known and the user confirms.
func (r AttachmentResolver) Choose(existing map[string]model.Attachment, target model.Ref) (*model.Attachment, error) {
	ranked := slices.SortedFunc(maps.Values(existing), r.compare)
	best := func(matches func(model.Attachment) bool) *model.Attachment {
		if i := slices.IndexFunc(ranked, matches); i >= 0 {
			return &ranked[i]
		}
		return nil
	}
	// A reported attachment that has gone is created again.
	// Any other attachment of this object is a leftover, whose URL consumers do not know.
	if _, found := existing[r.derived]; !found && !r.takenOver && r.IsReported(r.NewName(existing)) {
		return nil, nil
	}
	if own := best(func(a model.Attachment) bool { return r.Claim(a) == owner.Owned }); own != nil {
		return own, nil
	}
	unconfirmed := best(func(a model.Attachment) bool { return r.Claim(a) == owner.Unconfirmed })
	if unconfirmed != nil {
		return nil, ClusterNameNeeded(*unconfirmed)
	}
	if lost, found := existing[r.reported]; found && r.claimed {
		return r.takeBack(lost, target)
	}
	adoptable := best(func(a model.Attachment) bool {
		claim := r.Claim(a)
		return target != model.Ref{} && (claim == owner.Restored || claim == owner.Unnamed && a.Target.Matches(target))
	})
	if adoptable != nil {
		if !r.mayTakeOver(*adoptable) {
			return nil, r.takeOverRequired(*adoptable)
		}
		return adoptable, nil
	}
	if foreign, found := existing[r.derived]; found {
		return nil, notOwnedError(foreign)
	}
	return nil, r.checkRepublish()
}

// compare puts first the attachment that was derived for this object, then the one that it reports, and then the
// busiest.
func (r AttachmentResolver) compare(a, b model.Attachment) int {
	rank := func(a model.Attachment) int { return slices.Index([]string{r.reported, r.derived}, a.Name) }
	return cmp.Or(
		cmp.Compare(rank(b), rank(a)),
		cmp.Compare(len(b.Connections), len(a.Connections)),
		cmp.Compare(a.Name, b.Name),
	)
}

// ClusterNameNeeded explains the claim owner.Unconfirmed.
func ClusterNameNeeded(a model.Attachment) error {
	return reconcile.NeedsUser(ReasonClusterNameNeeded,
		"attachment %s belongs to the cluster %q; if that is this one, give psc its name with the chart's value "+
			"cluster.name (--gke-cluster-name)",
		a.Name, owner.ParseMark(a.Description).Cluster)
}

func notOwnedError(a model.Attachment) error {
	return reconcile.NeedsUser(owner.ReasonNotOwned,
		"attachment %s is left alone, because its description gives it to another cluster or object: %q; "+
			"check --gke-cluster-name, or delete this object, which keeps the attachment", a.Name, a.Description)
}
