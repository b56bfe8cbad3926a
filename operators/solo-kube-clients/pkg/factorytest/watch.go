package factorytest

import (
	"context"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func (e *environment) watch(namespace string, opts clients.WatchOpts) <-chan kubernetes.ConfigMapList {
	e.Helper()
	opts.Ctx = e.Context()
	lists, _, err := e.client.Watch(namespace, opts)
	e.ok(err)
	return lists
}

var watchCases = map[string]func(*environment){
	"WatchSendsAtOnceAndAfterEachChange": func(e *environment) {
		lists := e.watch(e.namespace, clients.WatchOpts{})
		e.equal(receive(e, lists), kubernetes.ConfigMapList(nil))
		created := e.write(e.object("a", nil))
		e.equal(receive(e, lists), kubernetes.ConfigMapList{created})
		edited := e.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		e.equal(receive(e, lists), kubernetes.ConfigMapList{edited})
		e.ok(e.client.Delete(e.namespace, "a", clients.DeleteOpts{}))
		e.equal(receive(e, lists), kubernetes.ConfigMapList(nil))
	},
	"Defect01WatchHonoursExpressions": func(e *environment) {
		e.write(e.object("a", pairs{"tier": "web"}))
		e.write(e.object("b", pairs{"tier": "db"}))
		lists := e.watch(e.namespace, clients.WatchOpts{ExpressionSelector: "tier in (web)", Selector: pairs{"tier": "db"}})
		e.equal(receive(e, lists).Names(), []string{"a"})
		e.edit("b", func(o *configMap) { o.Labels["tier"] = "web" })
		e.equal(receive(e, lists).Names(), []string{"a", "b"})
		e.edit("a", func(o *configMap) { o.Labels = nil })
		e.equal(receive(e, lists).Names(), []string{"b"})
	},
	"Defect10OrderIsFixedAndWatchDoesNotRepeat": func(e *environment) {
		selector, later := pairs{"test": e.namespace}, e.newNamespace(e.namespace+"-z")
		for _, namespace := range []string{later, e.namespace} {
			for _, name := range []string{"b", "a"} {
				o := e.object(name, selector)
				o.Namespace = namespace
				e.write(o)
			}
		}
		want := []string{e.namespace + ".a", e.namespace + ".b", later + ".a", later + ".b"}
		e.equal(must(e.client.List("", clients.ListOpts{Selector: selector}))(e).NamespacesDotNames(), want)
		lists := e.watch("", clients.WatchOpts{Selector: selector})
		e.equal(receive(e, lists).NamespacesDotNames(), want)
		e.write(e.object("unselected", nil))
		e.ok(e.client.Delete(later, "b", clients.DeleteOpts{}))
		e.equal(receive(e, lists).NamespacesDotNames(), want[:3])
	},
	"Defect11CancellingClosesAnUnreadWatch": func(e *environment) {
		ctx, cancel := context.WithCancel(e.Context())
		defer cancel()
		lists, errs, err := e.client.Watch(e.namespace, clients.WatchOpts{Ctx: ctx})
		e.ok(err)
		e.write(e.object("a", nil))
		cancel()
		e.ok(receive(e, errs))
		_, open := <-lists
		e.equal(open, false)
	},
}
