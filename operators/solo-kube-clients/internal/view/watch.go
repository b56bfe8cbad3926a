package view

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

// namesShown is how many changed objects a table's line names. JSON and YAML name all.
const namesShown = 5

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// summary is one kind's part of a snapshot.
type summary struct {
	count                   int
	added, updated, removed []reference
}

// report is what is printed for a snapshot.
type report struct {
	// Hash is text, since many readers of JSON round a number this large.
	Hash    string         `json:"hash"`
	Counts  map[string]int `json:"counts"`
	Added   []reference    `json:"added"`
	Updated []reference    `json:"updated"`
	Removed []reference    `json:"removed"`
}

func watch(ctx context.Context, f factory.ResourceClientFactory, o Options, out, warnings io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	readers, err := open(ctx, f, o)
	if err != nil {
		return err
	}
	var sources []snapshot.Source
	for _, r := range readers {
		sources = append(sources, r)
	}
	opts := clients.WatchOpts{Ctx: ctx, ExpressionSelector: o.Selector}
	snapshots, errs, err := snapshot.NewEmitter(sources...).Snapshots([]string{o.Namespace}, opts)
	for err == nil {
		select {
		case s, open := <-snapshots:
			if !open {
				return nil
			}
			err = newReport(readers, s).write(out, o.Output, readers)
		case failure, open := <-errs:
			if !open {
				return nil
			}
			_, err = fmt.Fprintf(warnings, "warning: %v; trying again\n", failure)
		}
	}
	return err
}

func newReport(readers []reader, s *snapshot.Snapshot) report {
	r := report{fmt.Sprintf("%016x", s.Hash()), map[string]int{}, []reference{}, []reference{}, []reference{}}
	for _, reader := range readers {
		add := func(to *[]reference, changed []reference) {
			for _, reference := range changed {
				reference.Kind = reader.Kind
				*to = append(*to, reference)
			}
		}
		part := reader.summary(s)
		r.Counts[reader.plural] = part.count
		add(&r.Added, part.added)
		add(&r.Updated, part.updated)
		add(&r.Removed, part.removed)
	}
	return r
}

func (r report) write(out io.Writer, output string, readers []reader) error {
	switch output {
	case "json":
		return json.NewEncoder(out).Encode(r)
	case "yaml":
		return writeYAML(out, "---\n", r)
	}
	var counts, names []string
	for _, reader := range readers {
		counts = append(counts, fmt.Sprintf("%s=%d", reader.plural, r.Counts[reader.plural]))
	}
	for i, changed := range [][]reference{r.Added, r.Updated, r.Removed} {
		for _, c := range changed {
			names = append(names, "+~-"[i:i+1]+path.Join(strings.ToLower(c.Kind), c.Namespace, c.Name))
		}
	}
	if more := len(names) - namesShown; more > 0 {
		names = append(names[:namesShown], fmt.Sprintf("and %d more", more))
	}
	line := fmt.Sprintf("%s  %s  +%d ~%d -%d  %s",
		r.Hash, strings.Join(counts, " "), len(r.Added), len(r.Updated), len(r.Removed), strings.Join(names, " "))
	_, err := fmt.Fprintln(out, strings.TrimSpace(line))
	return err
}
