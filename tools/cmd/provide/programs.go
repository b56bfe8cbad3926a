package main

type program struct {
	// module is the folder under tools/pinned whose go.mod pins the source.
	module string
	pkg    string
	// conda is the conda-forge package that holds a build, if a usable one exists.
	conda string
	// asset says whether a KUBEBUILDER_ASSETS folder may hold the program.
	asset bool
}

var programs = map[string]program{
	// conda-forge's etcd is 3.4, too old for streaming lists.
	"etcd": {module: "etcd", pkg: "go.etcd.io/etcd/server/v3", asset: true},
	"kube-apiserver": {
		module: "kubernetes",
		pkg:    "k8s.io/kubernetes/cmd/kube-apiserver",
		conda:  "kubernetes-server=1.34",
		asset:  true,
	},
	"kube-controller-manager": {
		module: "kubernetes",
		pkg:    "k8s.io/kubernetes/cmd/kube-controller-manager",
		conda:  "kubernetes-server=1.34",
		asset:  true,
	},
	"kubectl": {
		module: "kubernetes",
		pkg:    "k8s.io/kubernetes/cmd/kubectl",
		conda:  "kubernetes-client=1.34",
		asset:  true,
	},
	"helm": {module: "kubernetes", pkg: "helm.sh/helm/v4/cmd/helm", conda: "kubernetes-helm=4"},
	"golangci-lint": {
		module: "golangci-lint",
		pkg:    "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
		conda:  "golangci-lint=2.12.2",
	},
	"actionlint": {
		module: "actionlint",
		pkg:    "github.com/rhysd/actionlint/cmd/actionlint",
		conda:  "actionlint=1.7.12",
	},
	"controller-gen": {module: "controller-gen", pkg: "sigs.k8s.io/controller-tools/cmd/controller-gen"},
	"cluster-api":    {module: "cluster-api", pkg: "sigs.k8s.io/cluster-api/core"},
	"clusterctl":     {module: "cluster-api", pkg: "sigs.k8s.io/cluster-api/cmd/clusterctl"},
}
