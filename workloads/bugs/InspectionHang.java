/**
 * Halt-for-inspection against exclusive access, in a model of a JVM's thread protocol. An inspector
 * halts its target, and then needs access to the heap, which a request for exclusive access denies.
 * The target polls for a halt before it makes such a request, but in a separate step, and keeps the
 * request up while it is halted.
 *
 * <p>Depth 3: the poll comes before the halt, the halt before the request, and the request before
 * the inspector asks for access. Each waits for the other. Hangs.
 */
public final class InspectionHang {
    private boolean targetHalted;
    private boolean exclusiveRequested;
    private boolean inspectorHasAccess;

    private synchronized void pollForHalt() {
        while (targetHalted) {
            Race.await(this);
        }
    }

    private synchronized void acquireExclusive() {
        exclusiveRequested = true;
        while (targetHalted || inspectorHasAccess) {
            Race.await(this);
        }
    }

    private synchronized void releaseExclusive() {
        exclusiveRequested = false;
        notifyAll();
    }

    private synchronized void haltTarget() {
        while (exclusiveRequested) {
            Race.await(this);
        }
        targetHalted = true;
    }

    private synchronized void acquireAccess() {
        while (exclusiveRequested) {
            Race.await(this);
        }
        inspectorHasAccess = true;
    }

    private synchronized void resumeTarget() {
        inspectorHasAccess = false;
        targetHalted = false;
        notifyAll();
    }

    private void collect() {
        pollForHalt();
        Race.window(150);
        acquireExclusive();
        Race.work(2000);
        releaseExclusive();
    }

    private void inspect() {
        Race.work(20_000);
        Race.window(50);
        haltTarget();
        Race.window(200);
        acquireAccess();
        Race.work(2000);
        resumeTarget();
    }

    public static void main(String[] args) throws InterruptedException {
        InspectionHang vm = new InspectionHang();
        Thread target = Race.start("target", vm::collect);
        Thread inspector = Race.start("inspector", vm::inspect);
        target.join();
        inspector.join();
    }
}
