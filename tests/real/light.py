"""Trains a transformer with Lightning. slow: reads each gradient's norm with .item(). fixed: keeps them on the GPU."""

import lightning
import torch
from lightning.fabric.plugins.environments import LightningEnvironment

from common import MODE, setting, timed

BATCH = 16
WARM_UP = 4


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(8192, 1024)
        self.body = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True), 8)
        self.head = torch.nn.Linear(1024, 8192)
        self.norms = []
        self.timer = timed(torch.cuda.synchronize)

    def training_step(self, batch, index):
        if index == WARM_UP:
            self.timer.__enter__()
        (words,) = batch
        scores = self.head(self.body(self.embed(words)))
        loss = torch.nn.functional.cross_entropy(scores.flatten(0, 1), words.flatten())
        self.log("loss", loss)
        return loss

    def on_before_optimizer_step(self, optimizer):
        if MODE == "slow":
            self.norms.append([weight.grad.norm().item() for weight in self.parameters()])
        else:
            self.norms.append(torch.stack(torch._foreach_norm([weight.grad for weight in self.parameters()])))

    def on_train_epoch_end(self):
        self.timer.__exit__(None, None, None)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 1e-4, fused=True)


data = torch.utils.data.TensorDataset(torch.randint(0, 8192, (BATCH * (setting("STEPS", 24) + WARM_UP), 512)))
trainer = lightning.Trainer(
    max_epochs=1,
    accelerator="gpu",
    devices=1,
    precision="bf16-mixed",
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
    plugins=[LightningEnvironment()],
)
trainer.fit(Model(), torch.utils.data.DataLoader(data, batch_size=BATCH, pin_memory=True))
