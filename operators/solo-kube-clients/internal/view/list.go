package view

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
)

type objectList struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Items      []object `json:"items"`
}

func list(ctx context.Context, f factory.ResourceClientFactory, o Options, out io.Writer) error {
	readers, err := open(ctx, f, o)
	if err != nil {
		return err
	}
	all := objectList{APIVersion: "v1", Kind: "List", Items: []object{}}
	var tables []string
	for _, r := range readers {
		rows, err := r.rows(o.Namespace, clients.ListOpts{Ctx: ctx, ExpressionSelector: o.Selector})
		if err != nil {
			return err
		}
		for _, row := range rows {
			row.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind)
			all.Items = append(all.Items, row.object)
		}
		if len(rows) > 0 {
			tables = append(tables, table(r.kind, rows, o.Namespace == "" && !r.clusterScoped, len(readers) > 1))
		}
	}
	switch o.Output {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "    ")
		return encoder.Encode(all)
	case "yaml":
		return writeYAML(out, "", all)
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if _, err := io.WriteString(aligned, strings.Join(tables, "\n")); err != nil {
		return err
	}
	return aligned.Flush()
}

func writeYAML(out io.Writer, before string, document any) error {
	data, err := yaml.Marshal(document)
	if err == nil {
		_, err = out.Write(append([]byte(before), data...))
	}
	return err
}

// table returns lines of cells with tabs between them.
func table(k *kind, rows []row, withNamespace, withPrefix bool) string {
	var text strings.Builder
	line := func(cells ...string) {
		if !withNamespace {
			cells = cells[1:]
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	line("NAMESPACE", "NAME", k.columns, "AGE")
	for _, row := range rows {
		name := row.GetName()
		if withPrefix {
			name = k.prefix() + name
		}
		line(row.GetNamespace(), name, row.cells, duration.HumanDuration(time.Since(row.GetCreationTimestamp().Time)))
	}
	return text.String()
}
