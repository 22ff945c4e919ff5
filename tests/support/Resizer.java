import java.util.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.Records;

/** Grows and shrinks a container with Hadoop's own clients, and prints what each step gave. */
public class Resizer {
  static final YarnConfiguration CONF = new YarnConfiguration();

  public static void main(String[] arguments) throws Exception {
    submit();
    AMRMClient<AMRMClient.ContainerRequest> manager = AMRMClient.createAMRMClient();
    NMClient node = NMClient.createNMClient();
    manager.init(CONF);
    manager.start();
    node.init(CONF);
    node.start();
    manager.registerApplicationMaster("127.0.0.1", -1, "");
    manager.addContainerRequest(
        new AMRMClient.ContainerRequest(size(1024), null, null, Priority.newInstance(1)));
    List<Container> granted = List.of();
    while (granted.isEmpty()) {
      granted = allocate(manager).getAllocatedContainers();
    }
    Container container = granted.get(0);
    node.startContainer(
        container,
        ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of("sleep 600"), null, null, null));

    container = resize(manager, container, ContainerUpdateType.INCREASE_RESOURCE, 3000);
    node.updateContainerResource(container);
    awaitSize(node, container);
    awaitSize(node, resize(manager, container, ContainerUpdateType.DECREASE_RESOURCE, 2048));
    System.exit(0);
  }

  static void submit() throws Exception {
    YarnClient client = YarnClient.createYarnClient();
    client.init(CONF);
    client.start();
    var context = client.createApplication().getApplicationSubmissionContext();
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    ApplicationId id = client.submitApplication(context);
    while (client.getAMRMToken(id) == null) {
      Thread.sleep(20);
    }
    var token = client.getAMRMToken(id);
    token.setService(ClientRMProxy.getAMRMTokenService(CONF));
    UserGroupInformation.getCurrentUser().addToken(token);
  }

  static Resource size(int megabytes) {
    return Resource.newInstance(megabytes, 1);
  }

  static AllocateResponse allocate(AMRMClient<?> manager) throws Exception {
    Thread.sleep(20);
    return manager.allocate(0);
  }

  static Container resize(
      AMRMClient<?> manager, Container container, ContainerUpdateType type, int megabytes)
      throws Exception {
    manager.requestContainerUpdate(
        container,
        UpdateContainerRequest.newInstance(
            container.getVersion(), container.getId(), type, size(megabytes), null));
    List<UpdatedContainer> updated = List.of();
    while (updated.isEmpty()) {
      updated = allocate(manager).getUpdatedContainers();
    }
    Container now = updated.get(0).getContainer();
    System.out.printf(
        "%s %d version %d%n",
        updated.get(0).getUpdateType(), now.getResource().getMemorySize(), now.getVersion());
    return now;
  }

  static void awaitSize(NMClient node, Container container) throws Exception {
    while (!node.getContainerStatus(container.getId(), container.getNodeId())
        .getCapability()
        .equals(container.getResource())) {
      Thread.sleep(20);
    }
    System.out.printf("the node has %d%n", container.getResource().getMemorySize());
  }
}
