// Package snapshot watches several kinds at once, and gives their state as immutable snapshots with deltas.
// On this library's kube and memory back ends, a snapshot costs what has changed, however much there is in all.
package snapshot

import (
	"fmt"
	"slices"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Source is a typed client of any kind.
type Source interface{ BaseClient() clients.ResourceClient }

// Emitter makes snapshots of some kinds.
type Emitter struct {
	sources []Source
	emit    <-chan struct{}
}

// NewEmitter takes one client for each kind.
func NewEmitter(sources ...Source) *Emitter { return NewEmitterWithEmit(nil, sources...) }

// NewEmitterWithEmit returns an emitter that also sends a snapshot, changed or not, after a value on emit.
func NewEmitterWithEmit(emit <-chan struct{}, sources ...Source) *Emitter {
	return &Emitter{sources: slices.Clone(sources), emit: emit}
}

// Snapshots sends one complete snapshot, even if it is empty, and another after each change. A reader that falls behind
// gets the latest, with every change since the one that it last received. No namespaces, or "" alone, means all.
//
// It fails if a kind cannot be read. A later failure goes to the error channel, which need not be read, and that kind
// keeps its last objects until it recovers. Both channels close when opts.Ctx ends.
func (e *Emitter) Snapshots(namespaces []string, opts clients.WatchOpts) (<-chan *Snapshot, <-chan error, error) {
	var sources []base.Source
	var kinds []*kind.Kind
	for _, source := range e.sources {
		k, err := kind.Of(source.BaseClient().NewResource())
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(kinds, func(other *kind.Kind) bool { return other.Handle == k.Handle }) {
			return nil, nil, fmt.Errorf("the emitter has two clients for %v", k.Handle)
		}
		sources, kinds = append(sources, base.Source{Kind: k, Client: source.BaseClient()}), append(kinds, k)
	}
	subscription, err := base.Subscribe(sources, namespaces, opts)
	if err != nil {
		return nil, nil, err
	}
	snapshots, errs := base.Delivery[*Snapshot]{
		IsRelevant: store.Change.AltersContent, Latest: true, Force: e.emit,
		Build: func(received, present []store.Set) *Snapshot { return &Snapshot{kinds, received, present} },
	}.Start(subscription)
	return snapshots, errs, nil
}
