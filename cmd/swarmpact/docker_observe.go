package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/swarmspec"
	"github.com/swarmpact/swarmpact/swarmspec/engine"
	"github.com/swarmpact/swarmpact/validate"
)

func observeCommand() *cobra.Command {
	var (
		infoFile, nodesFile, host, session string
		sequence, observedAt               int64
	)
	cmd := &cobra.Command{
		Use:   "observe (--info FILE [--nodes FILE] | --docker HOST)",
		Short: "Turn what Docker says of its swarm into a V2 observation",
		Long: `Turn what Docker says of its swarm into a V2 observation, from saved files or from a live engine.

The files may hold the bodies of GET /info and GET /nodes, or the output of the commands below. Nodes may
come as an array or one object a line. A manager's observation has a snapshot only with the nodes.

An engine that is down, or has no quorum, gives an observation too: its state is unknown.`,
		Example: "  " + infoCommand + " > info.json\n  " + nodesCommand + ` > nodes.json
  swarmpact observe --info info.json --nodes nodes.json
  swarmpact observe --docker unix:///var/run/docker.sock | swarmpact digest observation-v2`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !cmd.Flags().Changed("observed-at") {
				observedAt = time.Now().UnixMilli()
			}
			stamped := func(o contract.ObservationV2) contract.ObservationV2 {
				return o.Stamped(session, sequence, contract.Millis(observedAt))
			}
			if err := validate.Check(stamped(contract.NewObservationV2NotMember())); err != nil {
				return misuse(cmd, "--session, --sequence or --observed-at is wrong:\n"+err.Error())
			}
			var observation contract.ObservationV2
			switch {
			case host != "" && infoFile+nodesFile == "":
				err = withEngine(cmd, host, func(e *engine.Engine) error {
					observation, err = e.Observe(cmd.Context())
					return err
				})
			case host == "" && infoFile != "":
				observation, err = observeFiles(cmd, infoFile, nodesFile)
			default:
				err = misuse(cmd, "give either --info, with or without --nodes, or --docker")
			}
			if err != nil {
				return err
			}
			if err := validate.Check(stamped(observation)); err != nil {
				return invalid(fmt.Errorf("the engine's answers give an invalid observation:\n%w", err))
			}
			return printJSON(cmd.OutOrStdout(), stamped(observation), "  ")
		},
	}
	cmd.Flags().StringVar(&infoFile, "info", "", "read the engine's info from this `FILE`")
	cmd.Flags().StringVar(&nodesFile, "nodes", "", "read the swarm's nodes from this `FILE`")
	addDockerFlag(cmd, &host)
	cmd.Flags().StringVar(&session, "session", "swarmpact-observe", "the reporterSessionId, an `ID`")
	cmd.Flags().Int64Var(&sequence, "sequence", 1, "the observationSequence, an `N` from 1")
	cmd.Flags().Int64Var(&observedAt, "observed-at", 0, "the observedAt, in Unix `MILLISECONDS` (default now)")
	return cmd
}

func observeFiles(cmd *cobra.Command, infoFile, nodesFile string) (observation contract.ObservationV2, err error) {
	if err := oneStdin(infoFile, nodesFile); err != nil {
		return observation, err
	}
	file := saved{infoFile, infoCommand}
	info, err := file.one(cmd)
	switch {
	case err != nil:
		return observation, err
	case daemonWasDown(info):
		return contract.NewObservationV2Unknown(contract.UnknownReasonDockerUnavailable), nil
	case info.has("LocalNodeState"): // the member Swarm alone
		info.text = fmt.Appendf(nil, `{"Swarm":%s}`, info.text)
	case info.has("Spec") || info.has("Hostname"):
		return observation, file.refuse(errors.New("describes a node or a service, not an engine"))
	case !info.has("Swarm"):
		fmt.Fprintf(cmd.ErrOrStderr(), "swarmpact: the state is unknown, because %s has no member Swarm\n", displayName(infoFile))
	}
	nodes, lack := []byte(nil), "--nodes was not given"
	if nodesFile != "" {
		if nodes, lack, err = readNodes(cmd, nodesFile); err != nil {
			return observation, err
		}
	}
	observation, err = swarmspec.ObserveJSON(info.text, nodes)
	if observation.ControlAvailable && observation.ManagerSnapshot == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "swarmpact: there is no snapshot, because", lack)
	}
	return observation, err
}

// daemonWasDown recognizes what "docker info" prints without a daemon: its own details, and an empty server
// part. Before 28.1 it says why in ServerErrors; later clients leave that out when they cannot connect.
func daemonWasDown(info savedObject) bool {
	var printed struct {
		ServerErrors  []string
		ServerVersion string
		Swarm         struct{ LocalNodeState string }
	}
	_ = json.Unmarshal(info.text, &printed) // a member of another type counts as absent
	if len(printed.ServerErrors) > 0 {
		return strings.Contains(strings.Join(printed.ServerErrors, " "), "connect")
	}
	return info.has("ClientInfo") && printed.ServerVersion == "" && printed.Swarm.LocalNodeState == ""
}

// readNodes returns the file's nodes as one array, and what to say if they give no snapshot.
func readNodes(cmd *cobra.Command, name string) (listing []byte, lack string, err error) {
	lack = displayName(name) + " does not list this node as a manager, or has an invalid or repeated id, or two leaders"
	var nodes [][]byte
	err = saved{name, nodesCommand}.each(cmd, func(o savedObject) error {
		switch message := o.engineError(); {
		case message != "":
			lack = fmt.Sprintf("the engine answered %.300q", message)
		case o.has("Hostname") && !o.has("Description"):
			return errors.New(`comes from "docker node ls", which lacks each node's platform`)
		case o.has("Swarm"):
			return errors.New("describes an engine, not its swarm's nodes")
		case len(nodes) == contract.MaxArrayLength:
			return fmt.Errorf("has more than %d nodes", len(nodes))
		}
		nodes = append(nodes, o.text)
		return nil
	})
	if errors.Is(err, errEmpty) { // which is what the command leaves on a worker
		return nil, displayName(name) + " is empty", nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(nodes, []byte(","))), lack, err
}
