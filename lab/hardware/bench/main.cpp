// Runs a test bench to its `$finish`, on one thread.
#include "Vbench.h"
#include "verilated.h"

int main(int count, char** arguments) {
    VerilatedContext context;
    context.threads(1);
    context.commandArgs(count, arguments);
    Vbench bench{&context};
    for (bench.eval(); !context.gotFinish() && bench.eventsPending(); bench.eval()) {
        context.time(bench.nextTimeSlot());
    }
    bench.final();
    return context.gotFinish() ? 0 : 1;
}
