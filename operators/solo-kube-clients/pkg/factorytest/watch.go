package factorytest

import (
	"context"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func (w *world) watch(namespace string, opts clients.WatchOpts) <-chan kubernetes.ConfigMapList {
	w.Helper()
	opts.Ctx = w.Context()
	lists, _, err := w.client.Watch(namespace, opts)
	w.ok(err)
	return lists
}

var watchCases = map[string]func(*world){
	"WatchSendsAtOnceAndAfterEachChange": func(w *world) {
		lists := w.watch(w.namespace, clients.WatchOpts{})
		w.equal(receive(w, lists), kubernetes.ConfigMapList(nil))
		created := w.write(w.object("a", nil))
		w.equal(receive(w, lists), kubernetes.ConfigMapList{created})
		edited := w.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		w.equal(receive(w, lists), kubernetes.ConfigMapList{edited})
		w.ok(w.client.Delete(w.namespace, "a", clients.DeleteOpts{}))
		w.equal(receive(w, lists), kubernetes.ConfigMapList(nil))
	},
	"Defect01WatchHonoursExpressions": func(w *world) {
		w.write(w.object("a", pairs{"tier": "web"}))
		w.write(w.object("b", pairs{"tier": "db"}))
		lists := w.watch(w.namespace, clients.WatchOpts{ExpressionSelector: "tier in (web)", Selector: pairs{"tier": "db"}})
		w.equal(receive(w, lists).Names(), []string{"a"})
		w.edit("b", func(o *configMap) { o.Labels["tier"] = "web" })
		w.equal(receive(w, lists).Names(), []string{"a", "b"})
		w.edit("a", func(o *configMap) { o.Labels = nil })
		w.equal(receive(w, lists).Names(), []string{"b"})
	},
	"Defect10OrderIsFixedAndWatchDoesNotRepeat": func(w *world) {
		selector, later := pairs{"test": w.namespace}, w.newNamespace(w.namespace+"-z")
		for _, namespace := range []string{later, w.namespace} {
			for _, name := range []string{"b", "a"} {
				o := w.object(name, selector)
				o.Namespace = namespace
				w.write(o)
			}
		}
		want := []string{w.namespace + ".a", w.namespace + ".b", later + ".a", later + ".b"}
		w.equal(must(w.client.List("", clients.ListOpts{Selector: selector}))(w).NamespacesDotNames(), want)
		lists := w.watch("", clients.WatchOpts{Selector: selector})
		w.equal(receive(w, lists).NamespacesDotNames(), want)
		w.write(w.object("unselected", nil))
		w.ok(w.client.Delete(later, "b", clients.DeleteOpts{}))
		w.equal(receive(w, lists).NamespacesDotNames(), want[:3])
	},
	"Defect11CancellingClosesAnUnreadWatch": func(w *world) {
		ctx, cancel := context.WithCancel(w.Context())
		defer cancel()
		lists, errs, err := w.client.Watch(w.namespace, clients.WatchOpts{Ctx: ctx})
		w.ok(err)
		w.write(w.object("a", nil))
		cancel()
		w.ok(receive(w, errs))
		_, open := <-lists
		w.equal(open, false)
	},
}
