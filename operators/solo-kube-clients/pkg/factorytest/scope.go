package factorytest

import (
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

var scopeCases = map[string]func(*environment){
	"Defect01ReconcileHonoursExpressions": func(e *environment) {
		e.write(e.object("stale", pairs{"tier": "web"}))
		e.write(e.object("unrelated", pairs{"tier": "db"}))
		e.write(e.object("unlabelled", nil))
		e.ok(e.reconcile(nil, clients.ListOpts{ExpressionSelector: "tier in (web, api)", Selector: pairs{"tier": "db"}}))
		e.holds("unlabelled", "unrelated")
	},
	"Defect02ClusterScopedObjectsAreKept": func(e *environment) {
		opts := clients.ListOpts{Selector: pairs{"test": e.namespace}}
		made := kubernetes.NewKubeNamespace("ignored", e.namespace+"-a")
		set := kubernetes.NewKubeNamespace("", e.namespace+"-b")
		e.equal(made.Namespace+set.Namespace, "")
		set.Namespace = "default"
		for range 2 {
			e.ok(
				kubernetes.NewKubeNamespaceReconciler(e.namespaces, nil).
					Reconcile("default", kubernetes.KubeNamespaceList{made, set}, nil, opts),
			)
			live := must(e.namespaces.List(opts))(e)
			e.equal(live.NamespacesDotNames(), []string{"." + made.Name, "." + set.Name})
			e.equal(live[0].DeletionTimestamp.IsZero() && live[1].DeletionTimestamp.IsZero(), true)
		}
	},
	"Defect03NamespacesMatchWhole": func(e *environment) {
		neighbour := e.write(kubernetes.NewConfigMap(e.newNamespace(e.namespace+"-prod"), "a"))
		e.holds()
		e.mustReconcile()
		e.equal(must(e.client.Read(neighbour.Namespace, "a", clients.ReadOpts{}))(e), neighbour)
	},
	"Kgw8635DesiredObjectsGetTheSelectorsLabels": func(e *environment) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		e.write(e.object("earlier", ours.Selector))
		desired := e.object("new", nil)
		e.ok(e.reconcile(nil, ours, desired, e.object("earlier", nil)))
		e.equal(desired.Labels, pairs(nil))
		e.equal(must(e.client.List(e.namespace, ours))(e).Names(), []string{"earlier", "new"})
	},
	"AnObjectOutsideTheSelectorIsRefused": func(e *environment) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		e.write(e.object("stale", ours.Selector))
		for name, labels := range map[string]pairs{"unlabelled": nil, "theirs": {"owner": "them"}} {
			foreign := e.write(e.object(name, labels))
			desired := e.object(name, nil)
			desired.Data = pairs{"other": "data"}
			err := e.reconcile(nil, ours, desired, e.object("new", nil))
			e.fails(err, errors.IsExist)
			e.fails(err, says("outside the selector"))
			e.equal(e.read(name), foreign)
		}
		e.holds("new", "stale", "theirs", "unlabelled")
	},
	"Kgw8635AListThatLeavesTheScopeIsRefused": func(e *environment) {
		e.write(e.object("stale", pairs{"owner": "us"}))
		good, ours := e.object("good", pairs{"owner": "us"}), clients.ListOpts{Selector: pairs{"owner": "us"}}
		e.fails(e.reconcile(nil, clients.ListOpts{ExpressionSelector: "owner"}, good, e.object("a", nil)),
			says("does not match the selector"))
		e.fails(e.reconcile(nil, ours, good, e.object("a", pairs{"owner": "them"})), says("does not match the selector"))
		e.fails(e.reconcile(nil, ours, good, kubernetes.NewConfigMap("elsewhere", "a")), says("outside the namespace"))
		e.fails(e.reconcile(nil, ours, good, good), says("listed twice"))
		e.fails(e.reconcile(nil, ours, good, e.object("Upper", nil)), says("invalid name"))
		e.fails(e.reconcile(nil, ours, good, nil), says("nil"))
		e.holds("stale")
	},
}
