package faults_test

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/faults"
)

const (
	// canary is the node that would otherwise go last.
	canary = "node-2"
	// violation is the kind of a resource that no stage wants. It exists once a rollout has broken one of its rules.
	violation = "violation"
)

// limits checks every deletion of an agent, from the creation of the AntreaInstall on.
type limits struct {
	// ctx lasts as long as the test.
	ctx     context.Context
	client  client.WithWatch
	monitor *antreainstall.Monitor
	// canaryAt is the index of the deletion that must be the canary's, or -1.
	canaryAt int
}

// begin is called before a stage is applied. progress is that of the stage before.
func (l *limits) begin(from, to faults.Stage, progress faults.Progress) (err error) {
	l.canaryAt = -1
	if from == faults.Absent {
		if l.monitor != nil {
			l.monitor.Stop()
		}
		l.monitor, err = antreainstall.StartMonitor(l.ctx, l.client)
		return err
	}
	// An edit during a rollout may be a revert, which has no canary, or may meet a deletion that is under way.
	if progress != faults.Done || to != from+1 {
		return nil
	}
	report, err := l.monitor.Report(l.ctx, 0)
	l.canaryAt = len(report.Deleted)
	return err
}

func (l *limits) violations() []faults.Resource {
	report, err := l.monitor.ReportSoFar(0)
	switch {
	case err != nil:
	case report.MostAfterDeletion > 1:
		err = fmt.Errorf("a working agent was deleted while the other was down; the deletions were on %v", report.Deleted)
	case l.canaryAt >= 0 && l.canaryAt < len(report.Deleted) && report.Deleted[l.canaryAt] != canary:
		err = fmt.Errorf("the agent on %s was deleted before the canary", report.Deleted[l.canaryAt])
	default:
		return nil
	}
	return []faults.Resource{{Kind: violation, Summary: err.Error()}}
}
