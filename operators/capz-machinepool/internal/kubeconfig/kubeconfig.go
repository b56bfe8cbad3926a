// Package kubeconfig makes what Cluster API and kubeadm need from the kubeconfigs that AKS gives.
package kubeconfig

import (
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// load returns an error that holds nothing of the file, which is a credential.
func load(file []byte) (*clientcmdapi.Config, *clientcmdapi.Context, error) {
	config, err := clientcmd.Load(file)
	if err != nil || config.Contexts[config.CurrentContext] == nil || config.Clusters[config.Contexts[config.CurrentContext].Cluster] == nil {
		return nil, nil, errors.New("AKS gave a kubeconfig that cannot be read")
	}
	return config, config.Contexts[config.CurrentContext], nil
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

// Public returns the cluster's certificate authority, and the kubeconfig with no user that kubeadm join looks for in kube-public/cluster-info.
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
