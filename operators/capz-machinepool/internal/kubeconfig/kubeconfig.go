// Package kubeconfig makes what Cluster API and kubeadm need from the kubeconfigs that AKS gives.
package kubeconfig

import (
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// errUnreadable does not quote the file, which is a credential.
var errUnreadable = errors.New("AKS returned a kubeconfig that cannot be parsed")

// load parses a kubeconfig, and returns it with its current context.
func load(file []byte) (*clientcmdapi.Config, *clientcmdapi.Context, error) {
	config, err := clientcmd.Load(file)
	if err != nil {
		return nil, nil, errUnreadable
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, nil, errUnreadable
	}
	return config, current, nil
}

// WithToken replaces the user, whose exec plugin Cluster API cannot run, by a bearer token.
func WithToken(file []byte, token string) ([]byte, error) {
	config, current, err := load(file)
	if err != nil {
		return nil, err
	}
	config.AuthInfos = map[string]*clientcmdapi.AuthInfo{current.AuthInfo: {Token: token}}
	return clientcmd.Write(*config)
}

// Public returns the cluster's certificate authority, and the kubeconfig with no user that kubeadm join looks for in
// kube-public/cluster-info.
func Public(file []byte) (authority, clusterInfo []byte, err error) {
	config, current, err := load(file)
	if err != nil {
		return nil, nil, err
	}
	cluster := config.Clusters[current.Cluster]
	clusterInfo, err = clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
		"": {Server: cluster.Server, CertificateAuthorityData: cluster.CertificateAuthorityData},
	}})
	return cluster.CertificateAuthorityData, clusterInfo, err
}
